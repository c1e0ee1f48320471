package drift

import (
	"context"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/model"
)

// Sketch returns a reader of the mean step, and of the chance of moving, on one small design:
// good enough for an arrow, and far cheaper than [Measure]. It is safe for concurrent use.
func Sketch(ctx context.Context, c *chain.Chain) func(at model.Point) (step []float64, acceptance float64, err error) {
	if c.Model.IsChain() {
		m := newOwnMeter(ctx, c)
		return func(at model.Point) ([]float64, float64, error) {
			mean, err := m.mean(at, false)
			return mean.Drift, mean.Moves, err
		}
	}
	m := newMeter(ctx, c)
	design, _ := fieldDesign(c.Sampler)
	return func(at model.Point) ([]float64, float64, error) {
		r, err := m.read(at, design)
		return r.drift, r.acceptance, err
	}
}
