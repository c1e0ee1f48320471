package vm

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// A kernelLoop makes one kernel call for each instruction and pass.
type kernelLoop struct {
	passes int
	calls  kernel.Calls
	moves  []move
	feeds  []move // of data, which the kernels read as whole vectors
	block  []float64
}

// A move points an operand at its row before each pass.
type move struct {
	call, operand int
	native.Operand
}

// feedRows is the number of passes whose data is spread over vectors at once.
const feedRows = 8

func bindKernels(set *kernel.Set, lanes int, loops []native.Loop) []kernelLoop {
	bound, literals := make([]kernelLoop, len(loops)), map[uint64][]float64{}
	var rows [][]float64
	for k, l := range loops {
		b := kernelLoop{passes: l.Passes, calls: make(kernel.Calls, len(l.Instructions))}
		for call, in := range l.Instructions {
			rows = rows[:0]
			for i, o := range in.Operands {
				row := o.Memory[o.Row(0)*o.Width:][:o.Width]
				if o.Constant {
					bits := math.Float64bits(row[0])
					if literals[bits] == nil {
						literals[bits] = kernel.Constant(row[0])
					}
					row = literals[bits]
				}
				switch rows = append(rows, row); {
				case o.Step == 0:
				case o.Constant:
					b.feeds = append(b.feeds, move{call, i, o})
				default:
					b.moves = append(b.moves, move{call, i, o})
				}
			}
			b.calls[call] = set.Bind(in.Op, lanes, rows...)
		}
		if b.feeds != nil {
			b.block = kernel.NewRows(len(b.feeds) * feedRows * kernel.Vector)
		}
		bound[k] = b
	}
	return bound
}

func (l *kernelLoop) run() {
	for pass := range l.passes {
		for i := range l.moves {
			m := &l.moves[i]
			l.calls[m.call].Move(m.operand, &m.Memory[m.Row(pass)*m.Width])
		}
		for i := range l.feeds {
			f, vectors := &l.feeds[i], l.block[i*feedRows*kernel.Vector:]
			for ahead := 0; pass%feedRows == 0 && ahead < min(feedRows, l.passes-pass); ahead++ {
				x := f.Memory[f.Row(pass+ahead)]
				*(*[kernel.Vector]float64)(vectors[ahead*kernel.Vector:]) = [...]float64{x, x, x, x, x, x, x, x}
			}
			l.calls[f.call].Move(f.operand, &vectors[pass%feedRows*kernel.Vector])
		}
		l.calls.Run()
	}
}
