// Package drift measures the mean step Δ of a chain, and its limit far out.
//
// In the theory's symbols, β is [Field.Beta], Δ∞ is a [Velocity], h is
// [Field.Limit], and the cone O is where [Field.Sides] finds one side.
package drift

import (
	"context"
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// An Estimate is the mean step from a point.
type Estimate struct {
	Drift            []maybe.Number `json:"drift"`
	StdErr           []maybe.Number `json:"stderr"`
	Acceptance       float64        `json:"acceptance"`
	AcceptanceStdErr float64        `json:"acceptance_stderr"`
	Proposals        int            `json:"proposals"`
	Arithmetic       string         `json:"arithmetic"`
}

const (
	replicates = 16
	// Designs grow until the errors are below targetError, in proportion for the drift.
	targetError = 5e-5
)

// Measure averages the step times its acceptance probability over quasi-random
// proposals. The standard errors come from independently shifted designs.
func Measure(ctx context.Context, c *chain.Chain, at model.Point) (Estimate, error) {
	gauges := parallel.Pool[*gauge]{New: func() *gauge { return newGauge(c) }}
	scout := gauges.Get()
	arithmetic, err := scout.Place(at)
	if err != nil {
		return Estimate{}, err
	}
	gauges.Put(scout)
	groups, mostGroups := 64, min(1<<16, 1<<20>>bits.Len(uint(c.Dim())))
	if arithmetic == chain.Exact {
		groups, mostGroups = 32, mostGroups/64
	}

	for ; ; groups *= 4 {
		readings, err := parallel.Map(ctx, c.Options.Threads, replicates, func(i int) (reading, error) {
			g := gauges.Get()
			defer gauges.Put(g)
			if _, err := g.Place(at); err != nil {
				return reading{}, err
			}
			return g.read(c.Sampler.Noise().NewDesign(groups, c.Key("drift").Derive(uint64(i)).Rand())), nil
		})
		if err != nil {
			return Estimate{}, err
		}
		var step, acceptance moments.Vector
		for _, r := range readings {
			step.Add(r.drift...)
			acceptance.Add(r.acceptance)
		}
		accurate := floats.Norm(step.StdErr(), 2) <= targetError*floats.Norm(step.Mean(), 2) && acceptance.StdErr()[0] <= targetError
		if accurate || 4*groups > mostGroups {
			return Estimate{
				Drift: maybe.Numbers(step.Mean()), StdErr: maybe.Numbers(step.StdErr()),
				Acceptance: acceptance.Mean()[0], AcceptanceStdErr: acceptance.StdErr()[0],
				Proposals: replicates * groups * noise.Group, Arithmetic: arithmetic.String(),
			}, nil
		}
	}
}
