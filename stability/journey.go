package stability

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/tail"
)

// Chains that may be thrown out get flightWork, and those that must come in get journeyWork.
const journeyChains, flightWork, journeyWork = 16, 1e9, 2e11

// travel runs chains from generic directions, at a multiple of the bulk's radius across the ignored directions.
func (q *inquiry) travel(ctx context.Context, span, factor, work float64, ignored ...[]float64) (burst.Journey, error) {
	key, starts := q.chain.Key("journeys"), make([][]float64, journeyChains)
	var across [][]float64
	for _, end := range q.ends {
		offset := floats.SubTo(make([]float64, len(end)), end, q.Centre)
		for _, direction := range ignored {
			offset = sphere.Tangent(direction, offset)
		}
		across = append(across, floats.AddTo(offset, offset, q.Centre))
	}
	radius := min(tail.NewFrame(q.Scale, q.Centre, across).Radius, q.Radius)
	for i := range starts {
		starts[i] = q.Along(sphere.Scaled(float64(1-i%2*2), key.Derive(uint64(i/2)).Direction(q.chain.Dim())), span*radius)
	}
	if starts = q.WithDensity(starts); len(starts) == 0 {
		return burst.Journey{Fate: burst.Lingers}, nil
	}
	j, err := burst.Travel(ctx, q.chain, starts, q.Centre, factor, work, key.Derive(math.Float64bits(span)), ignored...)
	if burst.Unreadable(err) {
		return burst.Journey{Fate: burst.Lingers}, nil
	}
	return j, err
}

func (t *terrain) heading(x []float64) []float64 {
	return sphere.Unit(floats.SubTo(make([]float64, len(x)), x, t.Centre))
}

// leaps reports whether the mean step grows with the radius along some ray.
func (q *inquiry) leaps() bool {
	return slices.ContainsFunc(q.decays, func(d drift.Decay) bool { return d.Trend == drift.Growing })
}

// settleFlight looks for a chain that is not skip-free to be thrown out, or to keep its distance for ever.
func (q *inquiry) settleFlight(ctx context.Context) (decided bool, err error) {
	if q.calm = !q.leaps(); q.calm {
		return false, nil
	}
	if q.chain.Sampler.Traits().Unadjusted { // a step that outgrows the radius overshoots by ever more
		for _, d := range q.decays {
			if d.Trend == drift.Growing && d.Exponent < -1-1e-6-3*d.Error {
				if thrown, err := q.field.ThrownOutward(d.Direction); err != nil || !thrown {
					continue
				}
				q.decide(NotErgodic, d.Direction, "far out along %s a step grows like r^%.3g and overshoots, and the next by more", drift.FormatDirection(d.Direction), -d.Exponent)
				return true, q.findExplosion(ctx, d.Direction)
			}
		}
	}
	near, err := q.travel(ctx, 1e3, 1e2, flightWork)
	if q.calm = near.Steps > 0 && (near.Fate == burst.Arrives || near.Fate == burst.Lingers); err != nil || near.Steps == 0 {
		return false, err
	}
	// Where only a few directions overshoot, a chain comes in along the others until it is frozen.
	if ray := q.heading(near.At); near.Fate == burst.Lingers && q.isFrozenAlong(ray) {
		return true, q.settleFrozen(ctx, ray)
	}
	if q.calm {
		return false, err
	}
	// What holds at both radii, with a mean step in proportion to the radius at the top of the ladder, goes on.
	far, err := q.travel(ctx, 1e5, 1e2, flightWork)
	linear := !slices.ContainsFunc(q.decays, func(d drift.Decay) bool { return d.Trend != drift.Growing || d.Exponent > -1+1e-6 })
	if err != nil || far.Fate != near.Fate || !linear {
		return false, err
	}
	direction := q.heading(far.At)
	if floats.HasNaN(direction) {
		direction = q.heading(far.From)
	}
	switch {
	case far.Fate == burst.Trapped:
		q.decide(NotErgodic, direction, "along %s every move keeps the distance, so the chain never comes in", drift.FormatDirection(direction))
		q.add(Finding{
			Kind: Trapped, Serious: true, Where: "where " + q.describe(direction), Direction: direction,
			Evidence: "from far out the chain kept moving, and its distance did not change in the ninth digit",
			Remedy:   "the trajectory makes a whole number of half turns: change the step size or the number of leapfrog steps, or use nuts",
		})
		return true, nil
	case q.chain.Sampler.Traits().Unadjusted:
		q.decide(NotErgodic, direction, "along %s each step overshoots: from far out the distance grew 1e8-fold in %d steps", drift.FormatDirection(direction), far.Steps)
		return true, q.findExplosion(ctx, direction)
	}
	return false, nil
}

// settleGeometric decides where the ODE does not apply: on faces, under contraction, and for nuts.
// There −log π falls along the chain, which gives the drift function that stability alone would not.
func (q *inquiry) settleGeometric(ctx context.Context) error {
	if obstacle := q.obstacleToGeometric(); obstacle != "" {
		q.Reasons = append(q.Reasons, obstacle)
		return nil
	}
	beta := math.Inf(-1)
	for _, d := range q.decays {
		beta = max(beta, d.Rounded())
	}
	stdErr := 0.0
	for _, t := range q.trials {
		if t.beta > beta+0.01+3*t.betaError {
			beta, stdErr = min(t.beta, 0), t.betaError
		}
	}

	// Whole journeys meet any valley that draws the chain in and is no ridge. Each coordinate
	// starts at the span, and must come in, so that harmless ones do not hide the rest.
	span, growth, factor, root := 15.0, 10.0, 4.0, math.Sqrt(float64(q.chain.Dim()))
	if beta < -0.4 {
		span, growth, factor = 1e3, 100, 100
	}
	var last burst.Journey
	gentle, measured := q.gentleDirections(span), math.Inf(1)
	for i := 0; i < 3 && measured > 0.1; i, span = i+1, span*growth { // a third tells chance from a slow valley
		next, err := q.travel(ctx, span*root, factor*root, journeyWork, gentle...)
		if err != nil {
			return err
		} else if next.Fate != burst.Arrives && measured < 0.15 {
			break
		} else if next.Fate != burst.Arrives {
			q.Reasons = append(q.Reasons, fmt.Sprintf("from %.0f times the radius of the bulk, some chains did not come in within the %d steps that were run; a longer run of simulate would show where they linger", span*root, next.Steps))
			return nil
		}
		last, measured = next, math.Log(float64(next.Steps)/float64(last.Steps))/math.Log(growth)-1
	}
	if measured > 0.15 {
		q.Reasons = append(q.Reasons, fmt.Sprintf("chains from generic starts took about r^%.2f steps to come in, and no ridge was found to account for that", 1+measured))
		return nil
	}
	if measured > beta+0.3 {
		beta, stdErr = min(measured, 0), 0.15
	}
	q.decide(Geometric, q.heading(last.At), "chains come in from every start and along each of %d ridges, in a number of steps that grows no faster than the distance", len(q.trials))
	q.Beta, q.BetaError, q.Rate.Kind = maybe.Number(beta), maybe.Number(stdErr), RateGeometric
	q.releaseFluid()
	return nil
}

// gentleDirections spans the axes and harmless ridges along which a journey from a multiple of the bulk's radius would
// take too long, as under a wide prior. It leaves one direction at least.
func (q *inquiry) gentleDirections(span float64) (basis [][]float64) {
	const mostSteps = 5000
	// Where the frame has a scale for each coordinate, a wide one is no ridge in it.
	steps := q.chain.Sampler.Scale().Sizes()
	for i, size := range q.Scale.Sizes() {
		if width := size * q.Radius / 6 / steps[i]; q.Scale.IsDiagonal() && width*width > mostSteps && len(basis) < len(steps)-1 {
			basis = append(basis, sphere.Axis(len(steps), i))
		}
	}
	for _, t := range q.trials {
		sections, direction := t.ridge.Sections, t.ridge.Direction()
		i := slices.IndexFunc(sections[1:], func(s tail.Section) bool { return s.Radius > span*q.Radius })
		if i < 0 || !t.ridge.IsEven() || len(basis) == q.chain.Dim()-1 {
			continue
		}
		step := q.chain.Sampler.Scale().Along(direction)
		speed := step * (sections[i].LogDensity - sections[i+1].LogDensity) / floats.Distance(sections[i].Point, sections[i+1].Point, 2)
		if q.chain.Sampler.Traits().Bounded {
			speed = min(speed, 1)
		}
		if distance := floats.Distance(sections[i].Point, q.Centre, 2) * span * q.Radius / sections[i].Radius; distance/step/speed > mostSteps {
			basis = extendBasis(basis, direction)
		}
	}
	return basis
}

// unexplained reports whether a doubt is about a ridge on which the chain may stick. That one coordinate of mwg does is no matter, where it was run.
// The doubt's direction has a share of every harmless coordinate, which the ridge has not.
func (q *inquiry) unexplained(d doubt) bool {
	return d.kind == "ridge" && !(q.chain.Sampler.Noise().Family == noise.Coordinate &&
		slices.ContainsFunc(q.trials, func(t trial) bool { return !t.ridge.IsEven() && floats.Dot(t.ridge.Direction(), d.direction) > 0.01 }))
}

// obstacleToGeometric names anything seen that a geometric rate would leave unexplained.
func (q *inquiry) obstacleToGeometric() string {
	for _, t := range q.trials {
		if t.conduct != harmless || t.ridge.Trend != tail.Light {
			return fmt.Sprintf("on a ridge along %s, bursts out to distance %.2g showed no clear speed; a longer run there would settle it", drift.FormatDirection(t.ridge.Direction()), floats.Distance(t.ridge.Top().Point, q.Centre, 2))
		}
	}
	return q.obstacleOffRidges()
}

// obstacleOffRidges names anything else that may hold or throw the chain. The drift on a ray may have one of the allowed trends.
func (q *inquiry) obstacleOffRidges(allowed ...drift.Trend) string {
	for _, d := range q.decays {
		// Drift follows no power on a ray that leaves a thin ridge, or where a bounded step wavers on a slope that only steepens. Runs speak for those.
		if d.Trend == drift.Unsettled && !d.Reshapes && (d.Steepens && q.chain.Sampler.Traits().Bounded || slices.ContainsFunc(q.trials, func(t trial) bool {
			return isThin(*t.ridge) && sphere.Distance(t.ridge.Direction(), d.Direction) < 1e-3
		})) {
			continue
		}
		if d.Trend != drift.Steady && d.Trend != drift.Growing && !slices.Contains(allowed, d.Trend) || d.Exponent < -1-1e-6-3*d.Error {
			return "no geometric rate was sought, since " + d.Describe()
		}
	}
	switch traits := q.chain.Sampler.Traits(); {
	case len(q.trials) == 0 || len(q.decays) == 0 || q.Lost > 0:
		return "some searches for ridges did not settle"
	case slices.ContainsFunc(q.doubts, q.unexplained), q.pole != nil, q.sticky != "", q.thrown, traits.Unadjusted && q.field.Walled:
		return "the chain may stick, or be thrown, at a place that the formula shows"
	case q.Noise.P.Known() && q.Noise.P <= 1:
		return "the proposals have no mean"
	case q.field.Radius < 1e3*q.field.Stride():
		return "the tails cannot be read far enough out"
	}
	return ""
}
