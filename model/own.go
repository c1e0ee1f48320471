package model

import (
	"math/big"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/fault"
)

// newChain returns the model of a user's own chain. It has no target, and its log density is 0.
func newChain(parameters []string, step *draw.Step) *Model {
	m := newModel(parameters, step.Position, step.Position.Number(0))
	m.step = step
	return m
}

// Step returns the rule of a user's own chain, or nil for a target. It is for the packages of this module.
func (m *Model) Step() *draw.Step { return m.step }

// IsChain reports whether the model is a chain of the user's own, and not a target for a sampler.
func (m *Model) IsChain() bool { return m.Step() != nil }

// CheckState returns an error unless x is within the bounds of a chain's state.
func (m *Model) CheckState(x []float64) error {
	step := m.Step()
	for i := 0; step != nil && i < len(x); i++ {
		switch {
		case x[i] < step.Lower[i]:
			return fault.Inputf("%s is %g, below its lower bound of %g", m.parameters[i], x[i], step.Lower[i])
		case x[i] > step.Upper[i]:
			return fault.Inputf("%s is %g, above its upper bound of %g", m.parameters[i], x[i], step.Upper[i])
		}
	}
	return nil
}

// With returns p with the coordinates for which replace gives a value set to that.
func (p Point) With(replace func(i int) (x float64, ok bool)) Point {
	return p.derive(func(result *big.Float, i int) *big.Float {
		if x, ok := replace(i); ok {
			return result.SetFloat64(x)
		}
		return result.Set(p.coordinate(i))
	})
}
