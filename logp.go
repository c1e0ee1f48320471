package fluidlim

import (
	"context"
	"slices"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// A Density is the result of [LogDensity].
type Density struct {
	Schema     int       `json:"schema"`
	Parameters []string  `json:"parameters"`
	At         []float64 `json:"at"`
	// LogP includes every constant, and the Jacobian of a Stan program's transforms.
	LogP maybe.Number `json:"logp"`
	// Gradient is absent with LogP, and for a black box that gives none.
	Gradient []maybe.Number `json:"gradient"`
	// Reason says why LogP is absent.
	Reason string `json:"reason,omitempty"`
}

// LogDensity evaluates a target and its gradient at a point.
func LogDensity(ctx context.Context, m *model.Model, at model.Point) (Density, error) {
	if m == nil {
		return Density{}, fault.Inputf("there is no model")
	}
	if m.IsChain() {
		return Density{}, fault.Inputf("the model is a chain of your own, which has a step and no log density; drift measures its mean step")
	}
	if err := m.Check(at); err != nil {
		return Density{}, err
	}
	_, position := m.Graph()
	return graph.Guard(ctx, position.Graph(), func(context.Context) (Density, error) {
		value, gradient := m.LogDensity(at)
		result := Density{Schema, m.Parameters(), at.Float64s(), maybe.Number(value), maybe.Numbers(gradient), ""}
		if !result.LogP.Known() {
			result.Reason = "the density is zero, infinite or NaN here, or its logarithm is past the range of float64"
			if culprit := m.Culprit(at); culprit != "" {
				result.Reason += ": " + culprit
			}
		}
		if box := m.Function(); result.Reason != "" || box != nil && !box.HasSlopes() {
			result.Gradient = slices.Repeat([]maybe.Number{maybe.None()}, m.Dim())
		}
		return result, nil
	})
}
