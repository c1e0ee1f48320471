package chain

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/internal/wide"
	"github.com/fluidlim/fluidlim/model"
)

// A Runner is a number of chains that advance together, with the methods of a [Tile].
type Runner interface {
	Start(starts []model.Point, key noise.Key, first int) error
	Advance(ctx context.Context, steps int64) error
	Position(lane int, position []float64)
	Displacement(lane int, displacement []float64)
	Moved(lane int) bool
	Arithmetic(lane int) Arithmetic
	Trees(lane int) TreeTotals
	States() []float64
	LogDensity(lane int) float64
}

// NewRunner returns a tile for a sampler, or its like for a user's own chain.
func (c *Chain) NewRunner(lanes int) Runner {
	if c.own == nil {
		return c.NewTile(lanes)
	}
	return c.newOwnTile(lanes)
}

// An ownTile runs a user's own chain. A lane is Plain while each coordinate is
// near, or moves by a fair share of its size, and otherwise Anchored.
type ownTile struct {
	chain   *Chain
	lanes   int
	starts  []model.Point
	steps   int64
	streams *noise.Streams
	moved   []bool

	state, next, bad []float64 // an Anchored lane's state is where it was last placed
	plain            *vm.Machine

	anchors                     []model.Point // the zero value under Plain
	anchored                    int           // lanes
	offset, nextOffset, farFlag []float64
	values                      map[*graph.Node][]float64
	far                         *vm.Machine
}

func (c *Chain) newOwnTile(lanes int) *ownTile {
	rows := func(n int) []float64 { return kernel.NewRows(n * lanes) }
	t := &ownTile{
		chain: c, lanes: lanes, streams: c.own.Law.NewStreams(c.kernels, lanes), moved: make([]bool, lanes), anchors: make([]model.Point, lanes),
		state: rows(c.Dim()), next: rows(c.Dim()), bad: rows(1), offset: rows(c.Dim()), nextOffset: rows(c.Dim()), farFlag: rows(1),
	}
	t.values = map[*graph.Node][]float64{c.own.Position: t.state, c.own.Noise: t.streams.Draws, c.own.offset: t.offset}
	t.plain = c.own.plainStep().Bind(c.kernels, lanes, t.input, t.next, t.bad)
	return t
}

func (t *ownTile) input(n *graph.Node) []float64 {
	if t.values[n] == nil {
		t.values[n] = kernel.NewRows(n.Len * t.lanes)
	}
	return t.values[n]
}

func (t *ownTile) Start(starts []model.Point, key noise.Key, first int) error {
	t.starts, t.steps, t.anchored = starts, 0, 0
	clear(t.anchors)
	clear(t.moved)
	for lane := range t.lanes {
		t.streams.Seed(lane, key.Derive(uint64(first+lane)))
		start := starts[lane%len(starts)].Float64s()
		if err := t.chain.Model.CheckState(start); err != nil {
			return err
		}
		setColumn(t.state, t.lanes, lane, start)
	}
	for i := range t.chain.own.Noise.Len { // a trial step shows which coordinates move in proportion
		kernel.Fill(t.streams.Draws[i*t.lanes:][:t.lanes], math.Cos(1+2.4*float64(i)))
	}
	t.plain.Run()
	for lane, start := range starts {
		if err := t.place(lane, start, column(t.next, t.lanes, lane)); err != nil {
			return err
		}
	}
	return nil
}

// PlainRadius is the power of ten within which a float64 state resolves 2⁻²⁰ of an ordinary step.
func (c *Chain) PlainRadius() float64 {
	return math.Pow10(int(math.Floor(math.Log10(plainReach * slices.Min(c.sizes)))))
}

// isFar reports whether a float64 coordinate is too large to show an ordinary step.
func (t *ownTile) isFar(i int, x float64) bool { return math.Abs(x) > plainReach*t.chain.sizes[i] }

// crawls reports whether a coordinate is far, and a step away from the other value is small beside it.
func (t *ownTile) crawls(i int, x, other float64) bool {
	return t.isFar(i, x) && math.Abs(other-x) < 0x1p-20*math.Abs(x)
}

// place puts a lane at a point, in the arithmetic that it needs there. The neighbour is one step away.
func (t *ownTile) place(lane int, at model.Point, neighbour []float64) error {
	if t.Arithmetic(lane) == Anchored {
		t.anchors[lane], t.anchored = model.Point{}, t.anchored-1
	}
	setColumn(t.state, t.lanes, lane, at.Float64s())
	if !slices.ContainsFunc(graph.Span(0, at.Dim()), func(i int) bool { return t.crawls(i, at.At(i), neighbour[i]) }) {
		return nil
	}
	program := t.chain.own.farStep()
	if t.far == nil {
		t.far = program.Bind(t.chain.kernels, t.lanes, t.input, t.nextOffset, t.farFlag)
	}
	anchor := at.With(func(i int) (float64, bool) { return 0, !t.isFar(i, at.At(i)) })
	quiet := make([]float64, t.chain.own.Noise.Len)
	values := program.evaluate(anchor, quiet)
	if slices.ContainsFunc(values[0], func(x wide.Number) bool { return !x.IsFinite() }) {
		anchor, values = at, program.evaluate(at, quiet)
	}
	for i, x := range values[0] {
		if x.Float64Error() > stepTolerance*max(t.chain.sizes[i], math.Abs(x.Float64())) {
			return errorAt(errUnresolved, at)
		}
	}
	for k, n := range program.inputs {
		setColumn(t.input(n), t.lanes, lane, rounded(values[1+k]))
	}
	setColumn(t.offset, t.lanes, lane, at.Minus(anchor))
	t.anchors[lane], t.anchored = anchor, t.anchored+1
	return nil
}

func (t *ownTile) Advance(ctx context.Context, steps int64) error {
	for left := steps; left > 0; left-- {
		t.steps++
		due := t.steps%gradientReviewInterval == 0
		if (due || left == steps) && ctx.Err() != nil {
			return ctx.Err()
		}
		t.chain.Model.Spend(len(t.starts))
		t.streams.Draw()
		if t.anchored < len(t.starts) {
			t.plain.Run()
		}
		if t.anchored > 0 {
			t.far.Run()
		}
		switch {
		case due || left == 1:
		case t.anchored == 0 && floats.Sum(t.bad[:len(t.starts)]) == 0:
			copy(t.state, t.next)
			continue
		case t.anchored == len(t.starts) && floats.Sum(t.farFlag[:len(t.starts)]) == 0:
			copy(t.offset, t.nextOffset)
			continue
		}
		for lane := range t.starts {
			if err := t.finishStep(lane, due); err != nil {
				return err
			}
		}
	}
	return nil
}

// finishStep moves one lane, and if a review is due sees whether it has come to need an anchor.
func (t *ownTile) finishStep(lane int, due bool) error {
	state, next, flag, plain := t.state, t.next, t.bad, t.Arithmetic(lane) == Plain
	if !plain {
		state, next, flag = t.offset, t.nextOffset, t.farFlag
	}
	if flag[lane] != 0 {
		return t.stepExactly(lane)
	}
	crawls := false
	t.moved[lane] = false
	for i, place := 0, lane; place < len(state); i, place = i+1, place+t.lanes {
		t.moved[lane], crawls = t.moved[lane] || state[place] != next[place], crawls || due && plain && t.crawls(i, next[place], state[place])
	}
	if crawls {
		return t.place(lane, model.NewPoint(column(next, t.lanes, lane)...), column(state, t.lanes, lane))
	}
	copyLane(state, next, t.lanes, lane)
	return nil
}

// stepExactly redoes a step that float64 called bad, or that left the lane's anchor behind.
func (t *ownTile) stepExactly(lane int) error {
	own, from := t.chain.own, t.position(lane)
	next, exactStep, err := own.stepExactly(own.exactStep(), from, column(t.streams.Draws, t.lanes, lane))
	if err != nil {
		return err
	}
	step := rounded(exactStep)
	t.moved[lane] = floats.Norm(step, 1) > 0
	to := from.Plus(step).With(func(i int) (float64, bool) { return next[i], !t.crawls(i, next[i], from.At(i)) })
	return t.place(lane, to, from.Float64s())
}

func (t *ownTile) position(lane int) model.Point {
	if t.Arithmetic(lane) == Plain {
		return model.NewPoint(column(t.state, t.lanes, lane)...)
	}
	return t.anchors[lane].Plus(column(t.offset, t.lanes, lane))
}

func (t *ownTile) Position(lane int, position []float64) {
	readColumn(t.state, t.lanes, lane, position)
	for i := range t.anchors[lane].Dim() {
		position[i] = t.anchors[lane].At(i) + t.offset[i*t.lanes+lane]
	}
}

func (t *ownTile) Displacement(lane int, displacement []float64) {
	start := t.starts[lane]
	if t.Arithmetic(lane) == Plain { // which began at the nearest float64
		start = model.NewPoint(start.Float64s()...)
	}
	copy(displacement, t.position(lane).Minus(start))
}

func (t *ownTile) Moved(lane int) bool { return t.moved[lane] }

func (t *ownTile) Arithmetic(lane int) Arithmetic {
	if t.anchors[lane].Dim() == 0 {
		return Plain
	}
	return Anchored
}

func (t *ownTile) Trees(int) TreeTotals { return TreeTotals{} }
