package distance

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
)

// A block is 2^level nodes along each side, from 2^level times its index.
type block struct {
	level int
	index [mostContinuous]int64
}

// A cell is a block that is not split, with the logarithms of its mass under π and under fπ.
type cell struct {
	block
	logs [2]float64
}

// An outside is a tree of blocks over all that a kernel's open states leave out.
// A heavy tail has mass there, and so has a mode that the chain has not found.
type outside struct {
	*kernel
	top    int
	marked map[block]bool // a block is split if it, or one beside it, is marked
	reader *chain.Reader
}

var errInfinite = obstacle("the mass of the target, or the mean of the weight under it, does not settle as the grid widens, and may be infinite")

// target returns π on the states, and the integral of fπ over the rest of the space.
func (k *kernel) target(ctx context.Context) (masses []float64, beyond float64, err error) {
	o := &outside{kernel: k, top: 40, marked: map[block]bool{}}
	if box := k.chain.BlackBox; box != nil {
		o.top = min(o.top, int(math.Log2(box.Limit/8/slices.Max(k.frame.Sizes())/slices.Max(k.spacing))))
	}
	if k.Weight != nil {
		o.reader = k.chain.NewReader(k.Weight, k.batch.Lanes)
	}
	masses = slices.Repeat([]float64{math.Inf(-1)}, len(k.states))
	for id, s := range k.states {
		if s.open && !slices.Contains(s.node[:], pinned) {
			masses[id] = s.logDensity
			o.mark(block{0, [2]int64(s.node[:2])})
		}
	}
	o.markPoint(make([]float64, len(k.start)))
	for _, mode := range k.modes {
		o.markPoint(mode.Point)
	}
	cells, err := o.refine(ctx)
	if err != nil {
		return nil, 0, err
	}

	inside, sums := floats.LogSumExp(masses), logSums(cells)
	logTotal := floats.LogSumExp([]float64{inside, sums[0]})
	for id := range masses {
		masses[id] = math.Exp(masses[id] - logTotal)
	}
	beyond = math.Exp(sums[1] - logTotal)
	rim := logSums(slices.DeleteFunc(cells, func(c cell) bool {
		return max(c.index[0], -1-c.index[0], c.index[1], -1-c.index[1])<<c.level < 1<<o.top
	}))
	if !(math.Exp(rim[0]-logTotal) <= 1e-3 && math.Exp(rim[1]-logTotal) <= 1e-3*(beyond+k.norm(masses, 0)) && beyond <= math.MaxFloat64) {
		return nil, 0, errInfinite
	}
	if slices.Max(masses) > math.Pow(0.6, float64(len(k.start))) {
		return nil, 0, errUnresolved
	}
	return masses, beyond, nil
}

func logSums(cells []cell) (sums [2]float64) {
	for j := range sums {
		logs := []float64{math.Inf(-1)}
		for _, c := range cells {
			logs = append(logs, c.logs[j])
		}
		sums[j] = floats.LogSumExp(logs)
	}
	return sums
}

func (o *outside) markPoint(x []float64) {
	n := o.nearest(x)
	o.mark(block{0, [2]int64(n[:2])})
}

func (o *outside) mark(b block) {
	for ; b.level <= o.top && !o.marked[b]; b = (block{b.level + 1, [2]int64{b.index[0] >> 1, b.index[1] >> 1}}) {
		o.marked[b] = true
	}
}

// around lists the blocks of a level whose indices differ from an index by low to high.
func (o *outside) around(level int, index [2]int64, low, high int64) (blocks []block) {
	for i := low; i <= high; i++ {
		for j := low; j <= high; j++ {
			if j == 0 || len(o.start) == 2 {
				blocks = append(blocks, block{level, [2]int64{index[0] + i, index[1] + j}})
			}
		}
	}
	return blocks
}

func (o *outside) mustSplit(b block) bool {
	return b.level > 0 && slices.ContainsFunc(o.around(b.level, b.index, -1, 1), func(near block) bool { return o.marked[near] })
}

// refine splits blocks until none holds much of the mass. Splitting their neighbours too follows ridges and climbs to peaks.
func (o *outside) refine(ctx context.Context) (cells []cell, err error) {
	const logShare, mostCells = -7, 400_000
	for pending := o.around(o.top, [2]int64{}, -2, 1); len(pending) > 0; {
		known := len(cells)
		for len(pending) > 0 {
			b := pending[len(pending)-1]
			if pending = pending[:len(pending)-1]; o.mustSplit(b) {
				pending = append(pending, o.around(b.level-1, [2]int64{2 * b.index[0], 2 * b.index[1]}, 0, 1)...)
			} else if id, held := o.index[node{b.index[0], b.index[1]}]; b.level > 0 || !held || !o.states[id].open {
				cells = append(cells, cell{block: b})
			}
		}
		if err := o.measure(cells[known:]); err != nil {
			return nil, err
		}
		if err := o.spend(ctx, 300*float64(len(cells))); err != nil {
			return nil, err
		} else if len(cells) > mostCells {
			return nil, errTooLarge
		}
		sums := logSums(cells)
		for _, c := range cells {
			if c.level > 0 && (c.logs[0] > sums[0]+logShare || c.logs[1] > sums[1]+logShare) {
				o.mark(c.block)
			}
		}
		cells = slices.DeleteFunc(cells, func(c cell) bool {
			split := o.mustSplit(c.block)
			if split {
				pending = append(pending, c.block)
			}
			return split
		})
	}
	return cells, nil
}

// measure applies the midpoint rule. Where float64 has no digit of the density left, there is taken to be none.
func (o *outside) measure(cells []cell) error {
	b, place := o.batch, make([]float64, len(o.start))
	for group := range slices.Chunk(cells, b.Lanes) {
		for lane, c := range group {
			for i := range place {
				place[i] = math.Ldexp(float64(c.index[i])+0.5, c.level) - 0.5
			}
			b.Set(b.From, lane, o.point(place))
		}
		if b.Place(); o.reader != nil {
			copy(o.reader.Points, b.From)
			o.reader.Run()
		}
		for lane, c := range group {
			logMass := b.LogDensity[lane] + float64(c.level*len(place))*math.Ln2
			if !(math.Abs(logMass) < math.Inf(1) && b.Doubt[lane] < 1) {
				logMass = math.Inf(-1)
			}
			group[lane].logs = [2]float64{logMass, logMass}
			if o.reader != nil && !math.IsInf(logMass, -1) {
				if err := o.reader.Check(lane); err != nil {
					return err
				}
				group[lane].logs[1] += o.reader.Logs[lane]
			}
		}
	}
	return nil
}
