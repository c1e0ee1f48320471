package chain

import (
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/internal/wide"
	"github.com/fluidlim/fluidlim/model"
)

// moves computes proposals from far states, one for each lane of noise.
type moves struct {
	anchors  *anchors
	lanes    int
	noise    []float64
	machines [Exact]*vm.Machine

	kick, pull, increment, logRatio []float64
}

func (a *anchors) newMoves(lanes int, noise []float64) *moves {
	vectors := a.chain.Dim() * lanes
	return &moves{
		anchors: a, lanes: lanes, noise: noise,
		kick: kernel.NewRows(vectors), pull: kernel.NewRows(vectors), increment: kernel.NewRows(lanes), logRatio: kernel.NewRows(lanes),
	}
}

func (m *moves) outputs() [][]float64 { return [][]float64{m.kick, m.pull, m.increment, m.logRatio} }

// run computes every lane under Anchored or Extended.
func (m *moves) run(arithmetic Arithmetic) {
	if c := m.anchors.chain; m.machines[arithmetic] == nil {
		m.machines[arithmetic] = c.programs.far().step[arithmetic]().Bind(c.kernels, m.lanes, m.anchors.inputs(arithmetic, m.noise), m.outputs()...)
	}
	m.machines[arithmetic].Run()
}

// runExactly computes one lane under Exact.
func (m *moves) runExactly(lane int, from model.Point) {
	programs := m.anchors.chain.programs
	results := programs.exact().step.Evaluate(func(n *graph.Node) []wide.Number {
		if n == programs.noise {
			return model.NewPoint(column(m.noise, m.lanes, lane)...).Wide()
		}
		return from.Wide()
	}, graph.BelowFloat64)
	for k, rows := range m.outputs() {
		for i, x := range results[k] {
			rows[i*m.lanes+lane] = x.Float64()
		}
	}
}
