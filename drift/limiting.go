package drift

import (
	"context"
	"math"

	"github.com/fluidlim/fluidlim/sampler"
)

// findLimitingChain removes the bias of a slope that changes too slowly to reach
// its limit on any ladder. On a slope that flattens, the drift ends up
// proportional to the square of the step; on one that steepens, to the step.
// So a much smaller, or much larger, step shows the limit at once. On a slope that
// flattens, every gradient sampler amounts to Langevin steps, which are cheaper and smoother.
func (f *Field) findLimitingChain(ctx context.Context) {
	const extreme = 1e9
	f.limiting, f.limitDesign, f.logGain = f.actual, f.design, f.Beta*math.Log(f.Radius)
	if math.IsNaN(f.Beta) {
		return
	}
	step, gentlest, steepest, steepens := f.Chain.Sampler, math.Inf(1), 0.0, true
	for _, d := range f.Decays {
		gentlest, steepest, steepens = min(gentlest, d.steepness), max(steepest, d.steepness), steepens && d.Steepens
	}
	factor, power := 1.0, 0.0
	langevin := f.Beta > 0 && step.Traits().Gradient
	if langevin {
		step = sampler.Langevin(step.Diffusion())
		f.limitDesign, f.Threshold = fieldDesign(step)
	}
	if step.Traits().MaxDepth > 0 {
		f.Noise = "on a slope that stays steep the drift of nuts comes from rare deep trees, so it can be sampled at a point but not followed as a flow"
	}
	switch {
	case f.Beta > 0 && step.Noise().Moments() > 2 && steepest > 1/extreme:
		factor, power = 1/extreme/steepest, 2
	case f.Beta == 0 && step.Traits().Symmetric && steepens && gentlest < extreme && (f.Radius >= UsualTop || f.Chain.BlackBox != nil):
		factor, power = extreme/gentlest, 1
		f.BetaError = 0
	case !langevin:
		return
	}
	m := f.Chain.Model
	if f.Chain.BlackBox == nil {
		step = step.WithScale(step.Scale().Times(factor))
	} else { // such a step would lose its digits, or its way: scaling log π does as well
		m, power = m.WithFunction(m.Function().Times(factor)), max(power-1, 0)
	}
	f.limiting = newMeter(ctx, f.Chain.With(m, step))
	f.logGain -= power * math.Log(factor)
}
