package chain

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/internal/wide"
	"github.com/fluidlim/fluidlim/model"
)

// anchors holds far states, an exact point and a float64 offset for each lane,
// and finds the arithmetic that each needs.
type anchors struct {
	chain   *Chain
	lanes   int
	points  []model.Point
	offsets []float64

	unresolved []bool // some value at the lane's point is out of range, or cancelled to nothing

	// The values at the points that the far programs read, by arithmetic and input.
	values [Exact]map[*graph.Node][]float64
	latest struct { // the last evaluation, which chains from one start share
		point  model.Point
		values [][]wide.Number
	}

	trial                           []float64 // the noise of the step on which a review is made
	reviews                         [Exact]*vm.Machine
	doubt, ratioCheck, densityCheck []float64
	ascent                          []float64
}

func (c *Chain) newAnchors(lanes int, offsets []float64) *anchors {
	rows := func(n int) []float64 { return kernel.NewRows(n * lanes) }
	a := &anchors{
		chain: c, lanes: lanes, points: make([]model.Point, lanes), offsets: offsets, unresolved: make([]bool, lanes),
		doubt: rows(1), ratioCheck: rows(1), densityCheck: rows(1), ascent: rows(c.Dim()),
	}
	a.values[Anchored], a.values[Extended] = map[*graph.Node][]float64{}, map[*graph.Node][]float64{}
	far := c.programs.far()
	for k, n := range far.anchorInputs {
		a.values[Anchored][n], a.values[Extended][n], a.values[Extended][far.exponentInputs[k]] = rows(n.Len), rows(n.Len), rows(n.Len)
	}
	for i := range c.programs.noise.Len {
		a.trial = append(a.trial, kernel.Constant(math.Cos(1+2.4*float64(i)))...) // along no axis or diagonal
	}
	return a
}

// inputs supplies a far program, with the given noise and offsets.
func (a *anchors) inputs(arithmetic Arithmetic, noise, offsets []float64) func(*graph.Node) []float64 {
	return func(n *graph.Node) []float64 {
		switch n {
		case a.chain.programs.noise:
			return noise
		case a.chain.programs.offset:
			return offsets
		}
		return a.values[arithmetic][n]
	}
}

// set anchors a lane at p, with no offset.
func (a *anchors) set(lane int, p model.Point) {
	far := a.chain.programs.far()
	if !p.Equal(a.latest.point) {
		a.latest.point = p
		a.latest.values = far.anchor.Evaluate(p.Input, math.Inf(-1))
	}
	a.points[lane], a.unresolved[lane] = p, false
	for k, n := range far.anchorInputs {
		rounded, mantissas, exponents := a.values[Anchored][n], a.values[Extended][n], a.values[Extended][far.exponentInputs[k]]
		for i := range n.Len {
			place := i*a.lanes + lane
			if k == 0 {
				rounded[place], mantissas[place], a.offsets[place] = p.At(i), p.At(i), 0
				continue
			}
			x := a.latest.values[k-1][i]
			mantissas[place], exponents[place] = x.Parts()
			rounded[place] = x.Float64()
			a.unresolved[lane] = a.unresolved[lane] || !x.Accurate(30, math.Inf(-1))
		}
	}
}

// share gives every lane the anchor of lane 0.
func (a *anchors) share() {
	for _, inputs := range a.values {
		for _, rows := range inputs {
			for i := 0; i < len(rows); i += a.lanes {
				kernel.Fill(rows[i:i+a.lanes], rows[i])
			}
		}
	}
}

// position is a lane's exact state.
func (a *anchors) position(lane int) model.Point {
	return a.points[lane].Plus(column(a.offsets, a.lanes, lane))
}

// settle finds, for each of the lanes, the first of Anchored and Extended that
// is accurate there. It returns the lanes for which neither is.
func (a *anchors) settle(lanes []int, chosen []Arithmetic) []int {
	for _, arithmetic := range []Arithmetic{Anchored, Extended} {
		if len(lanes) == 0 {
			break
		}
		if a.reviews[arithmetic] == nil {
			a.reviews[arithmetic] = a.chain.programs.far().review[arithmetic]().Bind(a.chain.kernels, a.lanes,
				a.inputs(arithmetic, a.trial, a.offsets), a.doubt, a.ratioCheck, a.densityCheck, a.ascent)
		}
		a.reviews[arithmetic].Run()
		var rest []int
		for _, lane := range lanes {
			if chosen[lane] = arithmetic; !a.passes(lane, arithmetic) {
				rest = append(rest, lane)
			}
		}
		lanes = rest
	}
	return lanes
}

func (a *anchors) passes(lane int, arithmetic Arithmetic) bool {
	// An undefined gradient is an overflow under Anchored, and harmless to a random walk otherwise.
	needsGradient := arithmetic == Anchored || a.chain.traits.Gradient
	if math.IsNaN(a.densityCheck[lane]) || needsGradient && floats.HasNaN(column(a.ascent, a.lanes, lane)) {
		return false
	}
	// An unresolved value is harmless in an exact tie, or in a branch that is not taken.
	if a.unresolved[lane] && a.reviewExactly(lane) != nil {
		return false
	}
	// Extended does not overflow, so there a ratio that is not finite means a step to density zero.
	return a.doubt[lane] <= farTolerance || arithmetic == Extended && math.IsNaN(a.ratioCheck[lane])
}

// reviewExactly returns why a lane cannot be run even under Exact, and sets its direction of ascent.
func (a *anchors) reviewExactly(lane int) error {
	p := a.position(lane)
	outputs := a.chain.programs.exact().review.Evaluate(p.Input, -60)
	for i, x := range outputs[1] {
		a.ascent[i*a.lanes+lane] = x.Float64()
	}
	switch density := outputs[0][0]; {
	case density.Lost(), density.IsFinite() && !density.Accurate(20, -20):
		return errorAt(ErrOutOfRange, p)
	case !density.IsFinite():
		return errorAt(ErrNoDensity, p)
	case a.chain.traits.Gradient && floats.HasNaN(column(a.ascent, a.lanes, lane)):
		return errorAt(ErrNoGradient, p)
	}
	return nil
}
