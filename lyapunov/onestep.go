package lyapunov

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/stability"
)

// A ruling is the one-step condition as one ladder of radii shows it.
type ruling struct {
	OneStep
	shape
	profiles []profile
}

func (t *territory) oneStep(ctx context.Context, v *function) (OneStep, error) {
	s, err := t.newSurveyor(ctx, v)
	if err != nil {
		return OneStep{}, err
	}
	tracks := t.tracks
	if v.formula != nil {
		tracks = slices.Concat(tracks, t.alongCreases(v.formula.Creases(mostCreases)))
	}
	// A costly model gets the first tracks, and an even share of the rest.
	if allowed := max(int(2*usualWork/s.cost/3), 24); len(tracks) > allowed {
		count := 0
		tracks = slices.DeleteFunc(slices.Clone(tracks), func(k track) bool {
			count++
			return count > 8 && count%(len(tracks)/allowed+1) != 0 && (k.generic || k.beside != nil)
		})
	}
	r, err := s.rule(ctx, tracks, t.top)
	// An exponent that is still changing may settle further out.
	if further := t.top * t.top / t.stride; err == nil && r.holds() && r.error > tolerance/2 && further <= t.verdict.Measured.Radius {
		var other ruling
		if other, err = s.rule(ctx, tracks, further); other.holds() && other.error < r.error {
			r = other
		}
	}
	if err != nil || !r.holds() {
		return r.OneStep, err
	}
	return r.OneStep, s.findRadius(ctx, &r)
}

// rule surveys the tracks up to a radius.
func (s *surveyor) rule(ctx context.Context, tracks []track, top float64) (r ruling, err error) {
	r.OneStep = OneStep{Condition: undecided(), Constant: maybe.None(), LogExponent: maybe.None(), Reach: top}
	if r.profiles, err = s.survey(ctx, tracks, top); err != nil {
		return r, err
	}
	r.Places = len(r.profiles)
	say := func(holds *bool, at reading, format string, args ...any) {
		r.Holds, r.Where, r.Reason = holds, at.at.Float64s(), fmt.Sprintf(format, args...)
	}
	find := func(is func(profile) bool) *profile {
		if i := slices.IndexFunc(r.profiles, is); i >= 0 {
			return &r.profiles[i]
		}
		return nil
	}
	isStuck := func(p profile) bool { return !p.last().unread && p.last().moves < stuck }
	unadjusted, noise := s.chain.Sampler.Traits().Unadjusted, s.moments()

	if len(r.profiles) == 0 {
		r.Reason = "no state was found far out, so there is nothing outside a large ball to check"
	} else if find(profile.fails) != nil {
		failing := slices.DeleteFunc(slices.Clone(r.profiles), func(p profile) bool { return !p.fails() })
		worst := slices.MaxFunc(failing, func(a, b profile) int {
			return cmp.Compare(a.last().change/a.last().size, b.last().change/b.last().size)
		}).last()
		say(new(false), worst, "V does not fall on average at %d of %d places far out; at the worst, PV/V − 1 = %.3g ± %.1g", len(failing), r.Places, worst.change, worst.doubt/4)
	} else if p := find(func(p profile) bool { return p.generic && isStuck(p) && p.readings[0].moves < 1e-30 }); p != nil {
		say(new(false), p.last(), "far out the chain all but never moves, so V does not fall by any power of itself")
	} else if p := find(isStuck); p != nil {
		say(nil, p.last(), "the chain moves too rarely at this place for the mean change in V to be measured")
	} else if p := find(func(p profile) bool { return p.last().unread }); p != nil {
		say(nil, p.last(), "V or the step cannot be computed at this place")
	} else if p := find(func(p profile) bool { return !p.last().falls() }); p != nil {
		say(nil, p.last(), "at this place PV/V − 1 = %.2g cannot be told from 0", p.last().change)
	} else if p := find(func(p profile) bool { return p.readings[1].rises() }); p != nil {
		say(nil, p.readings[1], "V rises at this place, though it falls further out")
	} else if p := find(func(p profile) bool { return p.generic && !(p.readings[0].falls() && p.readings[1].falls()) }); p != nil {
		say(nil, p.last(), "V falls only from the furthest radius that was read, so φ cannot be fitted")
	} else if p := find(func(p profile) bool { return p.shape().power >= noise*(1-tolerance) }); p != nil {
		say(nil, p.last(), "a step has moments only below %.3g, too near the power at which V grows", noise)
		if p.shape().power > noise*(1+tolerance) {
			say(new(false), p.last(), "PV is infinite: a step has moments only below %.3g, and V grows faster than that power", noise)
		}
	} else if p := find(func(p profile) bool { return p.last().spread > 50 && math.IsInf(p.shape().power, 1) }); p != nil && unadjusted && s.samplesNoise() {
		say(nil, p.last(), "V falls at every step that was sampled, but it is so steep that PV depends on the far tail of the noise")
	} else {
		s.fit(&r)
	}
	return r, nil
}

// moments is the order from which a step that is always taken has none, or NaN.
func (t *territory) moments() float64 {
	if !t.chain.Sampler.Traits().Unadjusted || !t.verdict.Noise.P.Known() {
		return math.NaN()
	}
	return float64(t.verdict.Noise.P)
}

func (t *territory) samplesNoise() bool {
	step := t.chain.Model.Step()
	return step == nil || step.Average().Sampled != nil || step.Average().Truncated
}

// fit takes φ from the weakest track, and half of the least constant that the far readings allow.
func (s *surveyor) fit(r *ruling) {
	r.shape = shape{exponent: math.Inf(1)}
	highest := 0.0
	for _, p := range r.profiles {
		if !p.readings[0].falls() || !p.readings[1].falls() {
			continue
		}
		own := p.shape()
		if !(own.power > 1e-3) {
			r.Where, r.Reason = p.last().at.Float64s(), "V falls everywhere, but does not grow along this way out, so φ cannot be fitted"
			return
		}
		// A track may drift from one layer into the next, which changes c and not the exponent. So it must be clearly weaker to take over.
		if highest = max(highest, own.power); own.weakness()-3*own.error > r.weakness()-3*r.error {
			r.shape = own
		}
	}
	for _, p := range r.profiles { // or else lose far more than a layer would explain
		if p.readings[0].falls() && p.readings[1].falls() && r.logMargin(p.readings[0])-r.logMargin(p.last()) > 4 && p.shape().weakness() > r.weakness() {
			r.shape = p.shape()
		}
	}
	least := math.Inf(1)
	for _, p := range r.profiles {
		if margin := r.logMargin(p.last()); margin < least {
			least, r.Where = margin, p.last().at.Float64s()
		}
	}
	if r.Reason = s.contradiction(r.shape, highest); r.Reason != "" {
		r.Where = s.slowestPoint()
		return
	}
	r.Holds, r.Exponent, r.ExponentError, r.LogExponent = new(true), maybe.Number(r.exponent), maybe.Number(r.error), maybe.Number(r.logExponent)
	r.Constant, r.Rate = maybe.Number(math.Exp(least)/2), s.rate(r.exponent, r.logExponent)
	if r.Reason = fmt.Sprintf("V falls on average at all %d places far out", r.Places); r.error > 5*tolerance {
		r.Reason, r.Rate = r.Reason+", but not by a steady power of itself", noRate
	}
}

// contradiction compares what a φ would imply with the analysis, which runs the chain on ridges that no point may meet.
func (t *territory) contradiction(s shape, power float64) string {
	const lead = "V falls at every place that was read, but "
	v := t.verdict
	switch {
	case v.Ergodicity == stability.NotErgodic && s.exponent > -tolerance:
		return lead + "the analysis finds that the chain is not ergodic"
	case v.Ergodicity == stability.Inconclusive && t.chain.Dim() > 1 && !t.chain.Model.IsChain():
		return lead + "the analysis could not settle the target's tails, and a ridge may hide"
	case v.Ergodicity == stability.Subgeometric && !v.Beta.Known() && t.chain.Dim() > 1:
		return lead + "the analysis finds a place from which the chain is slower than any power"
	// The time to come back is at most V/φ(V).
	case v.Beta > 0 && s.exponent == 1 && s.logExponent == 0, power < math.Inf(1) && power*(1-s.exponent+s.error)+0.15 < float64(1+v.Beta):
		return lead + fmt.Sprintf("that would bring the chain back sooner than the r^%.3g steps which the analysis finds in its slowest place", 1+v.Beta)
	}
	return ""
}

func (t *territory) slowestPoint() []float64 {
	if t.verdict.Slowest == nil {
		return nil
	}
	return floats.ScaleTo(make([]float64, t.chain.Dim()), t.top, t.verdict.Slowest)
}

// findRadius comes inward until some track breaks PV ≤ V − φ(V), and then closes in on that radius.
func (s *surveyor) findRadius(ctx context.Context, r *ruling) error {
	logConstant := math.Log(float64(r.Constant))
	slices.SortStableFunc(r.profiles, func(a, b profile) int { return cmp.Compare(r.logMargin(a.last()), r.logMargin(b.last())) })
	profiles := r.profiles[:min(len(r.profiles), max(int(usualWork/s.cost/30), 8))]
	breaks := func(radius float64) (bool, error) {
		broken, err := parallel.Map(ctx, s.chain.Options.Threads, len(profiles), func(i int) (bool, error) {
			at, err := s.read(ctx, profiles[i].track, radius, min(s.effort, 1), 0.5)
			at.change -= at.doubt / 2
			return math.IsInf(at.height, -1) || !at.unread && !(r.logMargin(at) >= logConstant), err
		})
		return slices.Contains(broken, true), err
	}
	// The rungs are closer together near the origin, where the drift has detail.
	outer, inner := r.Reach, 0.0
	for outer > s.stride/64 && inner == 0 {
		radius := outer / max(math.Sqrt2, math.Pow(outer/s.stride, 0.2))
		if broken, err := breaks(radius); err != nil {
			return err
		} else if broken {
			inner = radius
		} else {
			outer = radius
		}
	}
	for inner > 0 && outer > 1.05*inner {
		middle := math.Sqrt(inner * outer)
		if broken, err := breaks(middle); err != nil {
			return err
		} else if broken {
			inner = middle
		} else {
			outer = middle
		}
	}
	r.Radius = maybe.Number(outer)
	return nil
}
