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
)

const (
	burstChains = 4096
	// A burst lasts until the branches are this many standard deviations of the noise apart.
	separation = 6
	// The drift of a diffusive burst, in steps. The odds are biased by about a tenth of it.
	gentleDrift = 0.035
	// The most chain-steps × coordinates to spend.
	burstBudget = 2e9
)

// withOdds runs bursts of the real chain from far along x, and counts where they leave.
//
// For β > 0 the choice is made in a layer r^β wide, over r^2β steps, where the
// chain is a diffusion. Scaling the step only changes that diffusion's clock, so
// the bursts take steps of the size that crosses the layer in some thousands.
func withOdds(ctx context.Context, field *drift.Field, x []float64, exits []drift.Velocity, branches []Branch) ([]Branch, error) {
	c := field.Chain
	parting, across := partingSpeed(exits)
	step := c.Sampler.Scale().Along(across)
	// The layer is then 1e-6 of the radius, or less.
	radius := min(slices.Max(c.Sampler.Scale().Sizes())*math.Pow(1e6, 1/(1-field.Beta)), field.Radius)
	parting *= math.Pow(radius, -field.Beta)
	if field.Beta > 0 && c.Sampler.Noise().Moments() > 2 {
		fastest := slices.MaxFunc(exits, func(a, b drift.Velocity) int { return int(math.Copysign(1, a.LogSpeed-b.LogSpeed)) })
		speed := math.Exp(fastest.LogSpeed) * math.Pow(radius, -field.Beta)
		factor := gentleDrift * c.Sampler.Scale().Along(fastest.Heading) / speed
		c = c.With(c.Model, c.Sampler.WithScale(c.Sampler.Scale().Times(factor)))
		step, parting = step*factor, parting*factor*factor
	}
	steps := 200 + math.Pow(separation*step/parting, 2)
	chains := min(burstChains, int(burstBudget/steps/float64(c.Dim())))
	if chains < 100 {
		return branches, nil
	}
	radius = max(radius, 1e3*steps*parting)

	// Scaling by a power of two keeps a tie between coordinates exact.
	start := model.NewPoint(sphere.Scaled(math.Exp2(math.Round(math.Log2(radius/floats.Norm(x, 2)))), x)...)
	var ends [][]float64
	plan := ensemble.Plan{Purpose: "odds of the branches", Chains: chains, Steps: int64(steps), Start: func(int) model.Point { return start }}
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
