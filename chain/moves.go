package chain

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/internal/wide"
	"github.com/fluidlim/fluidlim/model"
)

// moves computes proposals from far states, one for each lane of noise.
type moves struct {
	anchors        *anchors
	lanes          int
	noise, offsets []float64
	machines       [Exact]*vm.Machine

	kick, pull, increment, logRatio, impulse []float64
}

func (a *anchors) newMoves(lanes int, noise, offsets []float64) *moves {
	vectors := a.chain.Dim() * lanes
	m := &moves{
		anchors: a, lanes: lanes, noise: noise, offsets: offsets,
		kick: kernel.NewRows(vectors), pull: kernel.NewRows(vectors), increment: kernel.NewRows(lanes), logRatio: kernel.NewRows(lanes),
	}
	if a.chain.traits.Hamiltonian() {
		m.impulse = kernel.NewRows(vectors)
	}
	return m
}

func (m *moves) outputs() [][]float64 {
	return [][]float64{m.kick, m.pull, m.increment, m.logRatio, m.impulse}
}

// run computes every lane under Anchored or Extended.
func (m *moves) run(arithmetic Arithmetic) {
	if c := m.anchors.chain; m.machines[arithmetic] == nil {
		m.machines[arithmetic] = c.programs.far().step[arithmetic]().Bind(c.kernels, m.lanes, m.anchors.inputs(arithmetic, m.noise, m.offsets), m.outputs()...)
	}
	m.machines[arithmetic].Run()
}

// runExactly computes one lane under Exact, at its offset from an anchor.
func (m *moves) runExactly(lane int, anchor model.Point) {
	width := len(m.offsets) / anchor.Dim() // a probe's lanes may share their offsets
	noise, offset := column(m.noise, m.lanes, lane), column(m.offsets, width, lane%width)
	if slices.ContainsFunc(slices.Concat(noise, offset), func(x float64) bool { return x-x != 0 }) {
		m.logRatio[lane] = math.NaN() // a trajectory has blown up
		return
	}
	m.evaluate(m.anchors.chain.programs.exact().step, lane, anchor.Plus(offset), noise)
}

// mostExactWork bounds the leapfrog steps times the model's size, for a trajectory in exact arithmetic.
const mostExactWork = 100_000

// runTrajectoryExactly computes the whole of hmc's proposal for one lane of momenta.
func (m *moves) runTrajectoryExactly(lane int, from model.Point, momenta []float64) error {
	c := m.anchors.chain
	if c.traits.Leapfrogs*c.Model.Size() > mostExactWork {
		return errorAt(outOfRange("hmc's trajectory is too long for the exact arithmetic that its energy needs"), from)
	}
	m.evaluate(c.programs.trajectory(), lane, from, column(momenta, m.lanes, lane))
	return nil
}

func (m *moves) evaluate(tape *graph.Tape, lane int, from model.Point, noise []float64) {
	outputs := m.outputs()
	for k, result := range tape.Evaluate(func(n *graph.Node) []wide.Number {
		if n == m.anchors.chain.programs.position {
			return from.Wide()
		}
		return model.NewPoint(noise...).Wide()
	}, graph.BelowFloat64) {
		for i, x := range result {
			outputs[k][i*m.lanes+lane] = x.Float64()
		}
	}
}
