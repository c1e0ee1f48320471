package child

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

const (
	greeting    = "fluidlim-1\t"
	maxGreeting = 1 << 20
	// A reply lies between these, so that stray output is never read as numbers.
	opening, closing = "logp", "done"
	// maxBatch bounds the work that one timeout covers.
	maxBatch = 1024
)

func (p *Process) readGreeting() error {
	if err := p.expect(greeting, "its greeting"); err != nil {
		return err
	}
	line, err := p.replies.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return fault.Inputf("the command's greeting passes the limit of %d bytes", maxGreeting)
	} else if err != nil {
		return err
	}
	fields := strings.Split(strings.TrimRight(string(line), "\r\n"), "\t")
	if p.Names, p.Gradient = fields[1:], fields[0] == "gradients"; !p.Gradient && fields[0] != "values" {
		return fault.Inputf(`the command's greeting must offer "values" or "gradients", not %.40q`, fields[0])
	}
	return nil
}

// expect reads a marker. It fails at the first wrong byte, since no more may come.
func (p *Process) expect(marker, place string) error {
	for i := range len(marker) {
		if got, err := p.replies.Peek(i + 1); err != nil {
			return err
		} else if got[i] != marker[i] {
			got, _ = p.replies.Peek(p.replies.Buffered())
			return fault.Inputf("the command wrote %.80q in place of %s. Its standard output is for the protocol alone: "+
				"load the client ('fluidlim client') before anything prints, or print to standard error", got, place)
		}
	}
	_, err := p.replies.Discard(len(marker))
	return err
}

// Evaluate fills a value for each point, and its gradient unless gradients is
// empty. Points and gradients lie one after another.
func (p *Process) Evaluate(points, values, gradients []float64) error {
	dim, slopes := len(p.Names), len(gradients)/len(values)
	for from := 0; from < len(values); from += maxBatch {
		to := min(from+maxBatch, len(values))
		err := p.converse("reply", func() error {
			return p.exchange(points[from*dim:to*dim], values[from:to], gradients[from*slopes:to*slopes])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Process) exchange(points, values, gradients []float64) error {
	request := make([]byte, 0, 8+8*len(points))
	request = binary.LittleEndian.AppendUint32(request, uint32(len(values)))
	request = binary.LittleEndian.AppendUint32(request, uint32(min(len(gradients), 1)))
	for _, x := range points {
		request = binary.LittleEndian.AppendUint64(request, math.Float64bits(x))
	}
	// A child may write before it has read everything. If it has gone, the reply shows that.
	go p.requests.Write(request)

	if err := p.expect(opening, "a reply"); err != nil {
		return err
	}
	for _, numbers := range [][]float64{values, gradients} {
		p.buffer = slices.Grow(p.buffer[:0], 8*len(numbers))[:8*len(numbers)]
		if _, err := io.ReadFull(p.replies, p.buffer); err != nil {
			return err
		}
		for i := range numbers {
			numbers[i] = math.Float64frombits(binary.LittleEndian.Uint64(p.buffer[8*i:]))
		}
	}
	return p.expect(closing, "the end of a reply of "+fault.Count(len(values)+len(gradients), "number"))
}
