package drift

import (
	"context"
	"fmt"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

// A Reader reads the mean step at many points, on two small independent designs
// whose difference shows the error. It is safe for concurrent use.
type Reader struct {
	meter   *meter
	designs [2]*noise.Design
	own     [2]ownMeter
}

// NewReader returns one for the chain.
func NewReader(ctx context.Context, c *chain.Chain) *Reader {
	groups := 1024
	if c.Sampler.Traits().Symmetric && c.Sampler.Noise().Family == noise.Normal { // its design is all but one-dimensional
		groups = 256
	}
	r := &Reader{}
	for i := range r.designs {
		if purpose := fmt.Sprint("reader ", i); c.Model.IsChain() {
			r.own[i] = newOwnMeter(ctx, c).with(usualPoints, purpose)
		} else {
			r.designs[i] = c.Sampler.Noise().NewDesign(groups, c.Key(purpose).Rand())
		}
	}
	if !c.Model.IsChain() {
		r.meter = newMeter(ctx, c)
	}
	return r
}

// Read returns Δ at a point, and the chance of a move, on design 0 or 1.
func (r *Reader) Read(at model.Point, design int) (drift []float64, acceptance float64, err error) {
	if r.meter == nil {
		mean, err := r.own[design].mean(at, true)
		return mean.Drift, mean.Moves, err
	}
	reading, err := r.meter.read(at, r.designs[design])
	return reading.drift, reading.acceptance, err
}
