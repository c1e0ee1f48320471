// Package drift measures the mean step Δ of a chain, and its limit far out.
//
// In the theory's symbols, β is [Field.Beta], Δ∞ is a [Velocity], h is
// [Field.Limit], and the cone O is where [Field.Sides] finds one side.
package drift

import (
	"context"
	"math"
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
	// Listed means that the proposals are all the outcomes of a user's own step, each with its probability.
	Listed bool `json:"listed,omitempty"`
	// Caveat says why the drift or its error is absent.
	Caveat string `json:"caveat,omitempty"`
}

const (
	replicates = 16
	// Designs grow until the errors are below targetError, in proportion for the drift.
	targetError = 5e-5
	// Nor do they grow past this many leapfrog steps, times the size of the model and of the step itself.
	mostLeapfrogWork, leapfrogSize = 4e9, 200
)

// Measure averages the step times its acceptance probability over quasi-random
// proposals. The standard errors come from independently shifted designs.
func Measure(ctx context.Context, c *chain.Chain, at model.Point) (Estimate, error) {
	if c.Model.IsChain() {
		return measureOwn(ctx, c, at)
	}
	m := newMeter(ctx, c)
	scout, err := m.read(at, nil)
	if err != nil {
		return Estimate{}, err
	}
	groups, mostGroups := 64, min(1<<16, 1<<20>>bits.Len(uint(c.Dim())))
	if scout.arithmetic == chain.Exact {
		groups, mostGroups = 32, mostGroups/64
	}
	size := float64(c.Model.Size() + leapfrogSize)
	if c.BlackBox != nil { // a call costs microseconds
		mostGroups, size = mostGroups/16, 20*size
	}
	if c.Sampler.Traits().MaxDepth > 0 { // a tree can cost a thousand steps
		groups = treeGroups
	}

	for ; ; groups *= 4 {
		readings, err := parallel.Map(ctx, c.Options.Threads, replicates, func(i int) (reading, error) {
			return m.read(at, c.Sampler.Noise().NewDesign(groups, c.Key("drift").Derive(uint64(i)).Rand()))
		})
		if err != nil {
			return Estimate{}, err
		}
		var step, acceptance moments.Vector
		work := 0.0
		for _, r := range readings {
			work += float64(r.leapfrogs) * size
			step.Add(r.drift...)
			acceptance.Add(r.acceptance)
		}
		e := Estimate{
			Drift: maybe.Numbers(step.Mean()), StdErr: maybe.Numbers(step.StdErr()),
			Acceptance: acceptance.Mean()[0], AcceptanceStdErr: acceptance.StdErr()[0],
			Proposals: replicates * readings[0].proposals, Arithmetic: scout.arithmetic.String(),
		}
		// Replicates agree falsely when all of them miss the few moves that are taken.
		if unseen := 1 / float64(e.Proposals); e.Acceptance < 100*unseen {
			e.AcceptanceStdErr = max(e.AcceptanceStdErr, unseen)
			for i, step := range c.Sampler.Scale().Sizes() {
				if c.Sampler.Traits().Fresh {
					step += math.Abs(at.At(i))
				}
				e.StdErr[i] = max(e.StdErr[i], maybe.Number(unseen*step))
			}
		} else if floats.Norm(step.StdErr(), 2) <= targetError*floats.Norm(step.Mean(), 2) && e.AcceptanceStdErr <= targetError {
			return e, nil
		}
		groups = readings[0].proposals / noise.Group // a design may be larger than was asked
		if scout.arithmetic == chain.Exact {
			work *= 1000
		}
		if 4*groups > mostGroups || 4*work > mostLeapfrogWork {
			return e, nil
		}
	}
}
