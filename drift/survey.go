package drift

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/sampler"
)

// Survey climbs the ladder of radii along generic rays, to find β and the radius
// at which to read the limit field.
func Survey(ctx context.Context, c *chain.Chain) (*Field, error) {
	if c.Model.IsChain() {
		return surveyOwn(ctx, c)
	}
	f := &Field{Chain: c, actual: newMeter(ctx, c)}
	f.design, f.Threshold = fieldDesign(c.Sampler)
	directions := genericDirections(c)

	var err error
	unread := fmt.Sprintf("%v before radius %g, so the tails cannot be read", chain.ErrOutOfRange, radii[2])
	if c.BlackBox == nil {
		f.Radius, err = f.reach(ctx, directions, UsualTop)
	} else if err = c.BlackBox.Fault; err == nil {
		f.Radius, unread = f.boxTop()
	}
	if err != nil {
		return nil, err
	}
	if f.Radius == 0 {
		f.Beta, f.Obstacle = math.NaN(), unread
		return f, nil
	}
	if f.Decays, err = f.DecaysAlong(ctx, directions); errors.Is(err, chain.ErrOutOfRange) { // a trajectory leads out of range
		f.Beta, f.Obstacle = math.NaN(), fmt.Sprintf("the tails cannot be read: %v", err)
		return f, nil
	} else if err != nil {
		return nil, err
	}
	// Past the usual top, the energy of a trajectory would overflow.
	if f.Radius == UsualTop && !c.Sampler.Traits().Hamiltonian() && slices.ContainsFunc(f.Decays, slowToSettle) {
		if f.Radius, err = f.reach(ctx, directions, slices.Max(radii)); err != nil {
			return nil, err
		}
		if f.Decays, err = f.DecaysAlong(ctx, directions); err != nil {
			return nil, err
		}
	}
	f.Decays = slices.DeleteFunc(f.Decays, func(d Decay) bool { return d.Trend == Outside })
	f.Walled = len(f.Decays) < len(directions)
	f.findBeta()
	if f.findLimitingChain(ctx); c.BlackBox != nil && !math.IsNaN(f.Beta) {
		f.coarsen()
	}
	return f, nil
}

// fieldDesign returns a design that is small, since flows read it thousands of
// times, and the least jump that its error cannot imitate.
func fieldDesign(s sampler.Sampler) (design *noise.Design, threshold float64) {
	law := s.Noise()
	switch {
	case s.Traits().MaxDepth > 0: // enough for a trend, since the same noise is used at every radius
		return law.NewDesign(treeGroups, nil), 0.1
	case law.Uniforms > 0:
		return law.NewDesign(128, nil), 0.02
	case law.Family == noise.Uniform:
		return law.NewDesign(512, nil), 0.02
	case law.Moments() < 2.5:
		return law.NewDesign(512, nil), 1e-3
	case law.Family == noise.StudentT:
		return law.NewDesign(64, nil), 1e-3
	}
	return law.NewDesign(32, nil), 1e-3
}

// treeGroups is the size of the smallest design for nuts.
const treeGroups = 8

// genericDirections lie on no axis or diagonal, and meet the positive and negative orthants.
func genericDirections(c *chain.Chain) [][]float64 {
	if c.Dim() == 1 {
		return [][]float64{{1}, {-1}}
	}
	const count = 16
	var directions [][]float64
	for i := range count {
		direction := c.Key("directions").Derive(uint64(i)).Direction(c.Dim())
		switch {
		case c.Dim() == 2:
			direction[1], direction[0] = math.Sincos(2 * math.Pi * (float64(i) + 1/math.E) / count)
		case i < 2:
			for j, x := range direction {
				direction[j] = math.Copysign(x, 0.5-float64(i))
			}
		}
		directions = append(directions, direction)
	}
	return directions
}

// slowToSettle reports whether a longer ladder would help. The bias fades like r^−β.
func slowToSettle(d Decay) bool {
	return d.Trend == Unsettled || (d.Trend == Steady && !d.Steepens || d.Trend == Fading && d.Exponent < 0.25) && d.Error > 1e-7
}

// reach returns the highest rung, up to top, at which every ray can be read, or
// 0. Exact arithmetic is too slow for flows, so it is the last resort.
func (f *Field) reach(ctx context.Context, directions [][]float64, top float64) (float64, error) {
	const lowestWithoutExact, highestWithExact = 1e6, 1e30
	readable := func(radius float64, costliest chain.Arithmetic) bool {
		return !slices.ContainsFunc(directions, func(direction []float64) bool {
			r, err := f.actual.read(along(direction, radius), nil)
			return ctx.Err() != nil || errors.Is(err, chain.ErrOutOfRange) || err == nil && r.arithmetic > costliest
		})
	}
	for _, costliest := range []chain.Arithmetic{chain.Extended, chain.Exact} {
		for _, radius := range slices.Backward(radii[2:]) {
			f.Costly = costliest == chain.Exact
			allowed := radius <= top && (f.Costly && radius <= highestWithExact || !f.Costly && radius >= lowestWithoutExact)
			if allowed && readable(radius, costliest) {
				return radius, nil
			}
		}
	}
	return 0, ctx.Err()
}

// DecaysAlong fits each ray's power law.
func (f *Field) DecaysAlong(ctx context.Context, directions [][]float64) ([]Decay, error) {
	return parallel.Map(ctx, f.Chain.Options.Threads, len(directions), func(i int) (Decay, error) { return f.Decay(directions[i]) })
}

// findBeta takes the largest β for which r^β·|Δ| stays bounded: the least exponent of any ray.
func (f *Field) findBeta() {
	f.Beta = math.NaN()
	var fastest *Decay
	for i, d := range f.Decays {
		switch d.Trend {
		case Growing, Unsettled:
			f.Obstacle = d.Describe()
			return
		case Steady, Fading:
			if fastest == nil || d.Exponent < fastest.Exponent {
				fastest = &f.Decays[i]
			}
		}
	}
	switch p := f.Chain.Sampler.Noise().Moments(); {
	case len(f.Decays) == 0:
		f.Obstacle = "the density is zero far out on every ray that was tried, so there is no tail to follow"
	case fastest == nil:
		f.Obstacle = f.Decays[0].Describe()
	default:
		f.Beta, f.BetaError = fastest.Rounded(), fastest.Error
		if !fastest.OutrunsNoise() {
			f.Obstacle = fastest.Describe()
		} else if p <= 1+f.Beta {
			f.Obstacle = fmt.Sprintf("the noise has moments only below p = %g, and a fluid limit needs p > 1 + β", p)
		}
		// Past r^β from a jump, drift outruns noise. Finer than that, the field is not yet its limit.
		step := f.Stride()
		f.Resolution = max(1e-13, min(10*math.Pow(f.Radius/step, min(f.Beta, 0.9)-1), 1e-5))
		f.beside, f.onward = 100*f.Resolution, min(1e5*f.Resolution, 0.02)
	}
}
