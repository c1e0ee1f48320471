package flow

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

const (
	burstChains = 4096
	// A burst lasts until the branches are this many standard deviations of the noise apart.
	separation = 6
	// How fast the branches of a diffusive burst part, in steps per step.
	gentleParting = 0.1
	// The most chain-steps × coordinates to spend.
	burstBudget = 3e8
	// The most points at which to call a black box, and about how many a reading of the field takes.
	boxBudget, readingCalls = 3e6, 256
)

// withOdds runs bursts from far along x, and counts where they leave.
//
// For β = 0 these are the chain itself. For β > 0 the choice is made in a layer
// r^β wide, over r^2β steps, where the chain is a Langevin diffusion. The size
// and law of the step only set that diffusion's clock. So the bursts take
// Langevin steps, of the size that crosses the layer in some thousands.
func withOdds(ctx context.Context, field *drift.Field, x []float64, exits []drift.Velocity, branches []Branch) ([]Branch, error) {
	c, scale := field.Chain, field.Chain.Sampler.Scale()
	diffusive := field.Beta > 0 && !math.IsInf(c.Sampler.Noise().Variance(), 1)
	if field.Beta > 0 && field.Own != nil { // no Langevin step stands in for it
		return branches, nil
	}
	if diffusive || c.Sampler.Traits().Leapfrogs > 0 {
		scale = c.Sampler.Diffusion()
	}
	parting, across := partingSpeed(exits)
	step, speed := scale.Along(across), 0.0
	for _, exit := range exits {
		speed = max(speed, math.Exp(exit.LogSpeed))
	}
	// A burst covers speed·(separation·step/parting)²·r^β, which must be a small part of r.
	// The layer must also dwarf any shift of the target, and the rounding of the start.
	layers := 1e4 * speed * math.Pow(separation*step/parting, 2)
	if field.Beta > 0 {
		layers = max(layers, 1e10*step*step/parting)
	}
	radius := min(math.Pow(layers, 1/(1-field.Beta)), field.Radius)
	radius = max(radius, 1e6*slices.Max(scale.Sizes()))
	if c.BlackBox != nil { // with room for the rounding below
		radius = min(radius, field.Radius/2)
	}
	parting *= math.Pow(radius, -field.Beta)
	if diffusive {
		c = c.With(c.Model, sampler.Langevin(scale.Times(gentleParting*step/parting)))
		parting = gentleParting * step
	}
	steps := 200 + math.Pow(separation*step/parting, 2)
	chains := int(min(burstChains, burstBudget/steps/float64(c.Dim()*max(c.Sampler.Traits().Leapfrogs, 1))))
	if b := c.BlackBox; b != nil {
		calls := steps * float64(max(c.Sampler.Traits().Leapfrogs, 1))
		if diffusive && !b.HasGradient() { // central differences guide the proposals, and the test corrects them
			calls *= float64(2 + 2*c.Dim())
		}
		chains = min(chains, int(boxBudget/(calls+readingCalls)))
	}
	if chains < 100 {
		return branches, nil
	}

	// Scaling by a power of two keeps a tie between coordinates exact.
	start := model.NewPoint(sphere.Scaled(math.Exp2(math.Round(math.Log2(radius/floats.Norm(x, 2)))), x)...)
	var ends [][]float64
	plan := ensemble.Plan{Key: c.Key("odds"), Task: "measuring the odds", Chains: chains, Steps: int64(steps), Start: func(int) model.Point { return start }}
	err := ensemble.Run(ctx, c, plan, func(o ensemble.Outcome) error {
		ends = append(ends, sphere.Unit(o.Position))
		return nil
	})
	if err != nil {
		return nil, err
	}
	taken, err := parallel.Map(ctx, c.Options.Threads, chains, func(i int) (int, error) {
		v, err := field.At(ends[i])
		return drift.Nearest(exits, v), err
	})
	counts := make([]float64, len(exits))
	for _, exit := range taken {
		counts[exit]++
	}
	for i, count := range counts {
		share := count / float64(chains)
		branches[i].Probability, branches[i].ProbabilityStdErr = maybe.Number(share), maybe.Number(math.Sqrt(share*(1-share)/float64(chains)))
	}
	return branches, err
}

// partingSpeed returns how fast the two closest exits draw apart, and in which direction.
func partingSpeed(exits []drift.Velocity) (speed float64, direction []float64) {
	speed = math.Inf(1)
	for i, a := range exits {
		for _, b := range exits[:i] {
			gap := floats.AddScaledTo(make([]float64, len(a.Heading)), sphere.Scaled(math.Exp(a.LogSpeed), a.Turning()), -math.Exp(b.LogSpeed), b.Turning())
			if size := floats.Norm(gap, 2); size < speed {
				speed, direction = size, sphere.Unit(gap)
			}
		}
	}
	return speed, direction
}
