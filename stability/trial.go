package stability

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/tail"
)

// A conduct is how a chain does on a ridge.
type conduct int

const (
	unclear  conduct = iota
	harmless         // halving the distance takes of order r steps, or fewer
	slow             // it takes r^(1+β), for a positive β
	frozen           // it takes more than any power, or at least moves cease
)

// A trial is a ladder of bursts along one ridge.
type trial struct {
	ridge *tail.Ridge
	rungs []rung // from the lowest up
	conduct
	beta, betaError float64 // NaN if not fitted
}

type rung struct {
	section  tail.Section
	distance float64
	burst.Pace
}

// paceWork bounds one burst; it is about a quarter of a second.
const paceWork = 1.5e9

// tryRidges runs the chain on each ridge, but for those that mirror another.
func (t *terrain) tryRidges(ctx context.Context) ([]trial, error) {
	var ridges []*tail.Ridge
	for i, r := range t.Ridges {
		twins := 0
		for _, other := range ridges {
			if mirrors(r, *other) {
				twins++
			}
		}
		if len(r.Sections) > 1 && twins < 2 {
			ridges = append(ridges, &t.Ridges[i])
		}
	}
	return parallel.Map(ctx, t.chain.Options.Threads, len(ridges), func(i int) (trial, error) {
		defer t.chain.Options.Progress("running on ridges", int64(i+1), int64(len(ridges)))
		return t.try(ctx, ridges[i], i)
	})
}

func mirrors(a, b tail.Ridge) bool {
	if a.Trend == tail.Power && b.Trend == tail.Power && isWide(a) && isWide(b) {
		return math.Abs(a.Exponent-b.Exponent) < 0.01
	}
	return false
}

// isWide reports whether a ridge fills a cone, so that rays meet it.
func isWide(r tail.Ridge) bool { return r.Top().Width > 1e-3*r.Top().Radius }

// isLong tells a ridge that was followed over decades from a neck, which soon narrows past float64.
func (t *terrain) isLong(r *tail.Ridge) bool { return r.Top().Radius >= 50*t.Radius }

// ladder picks sections, from the top down.
func (t *terrain) ladder(r *tail.Ridge) []int {
	// Past 2³² steps a float64 no longer places a start within a fraction of one.
	const highest = 1e9
	lowest, spacing := 0.0, 1.4
	if t.isLong(r) {
		lowest, spacing = min(5*t.Radius, r.Top().Radius/100), 5
	}
	var picked []int
	for i, s := range slices.Backward(r.Sections[1:]) {
		if s.Radius >= lowest && (s.Radius <= highest*t.Radius || i == 0) && (picked == nil || s.Radius*spacing <= r.Sections[picked[len(picked)-1]].Radius) {
			picked = append(picked, i+1)
		}
	}
	return picked
}

func (t *terrain) try(ctx context.Context, r *tail.Ridge, number int) (trial, error) {
	result := trial{ridge: r, beta: math.NaN(), betaError: math.NaN()}
	measure := func(i int, work float64) (rung, error) {
		s := r.Sections[i]
		place := burst.Place{
			Point: s.Point, Distance: floats.Distance(s.Point, t.Centre, 2), Fall: r.Fall(i),
			Outward: sphere.Unit(floats.SubTo(make([]float64, len(s.Point)), s.Point, r.Sections[i-1].Point)),
		}
		pace, err := burst.Measure(ctx, t.chain, place, work, t.chain.Key("pace").Derive(uint64(number)).Derive(uint64(i)))
		return rung{s, place.Distance, pace}, err
	}

	// Where the top is quick, one or two rungs below it are enough. Otherwise the ladder is climbed as far as the work allows.
	sections := t.ladder(r)
	var top rung
	for len(sections) > 0 {
		var err error
		top, err = measure(sections[0], paceWork/16)
		if sections = sections[1:]; err == nil {
			break
		} else if !burst.Unreadable(err) || len(sections) == 0 {
			return result, unlessUnreadable(err)
		}
	}
	// On an even ridge whose slope does not fade, a chain that moves at all keeps its speed.
	if r.IsEvenAndSteep() && t.isLong(r) && top.section.Radius == r.Top().Radius && top.Acceptance > rarely && (!top.Known() || t.chain.Sampler.Traits().Bounded) {
		result.rungs, result.conduct = []rung{top}, harmless
		return result, nil
	}
	if top.Known() {
		sections = sections[:min(len(sections), 3)]
	}
	for _, i := range slices.Backward(sections) {
		next, err := measure(i, paceWork)
		if err != nil {
			return result, unlessUnreadable(err)
		}
		if result.rungs = append(result.rungs, next); !next.Known() && !top.Known() || next.Steps > paceWork/6e4 && !top.Known() && len(result.rungs) > 2 {
			break
		}
	}
	if top.section.Radius > 0 {
		result.rungs = append(result.rungs, top)
		result.judge(t.isLong(r))
	}
	return result, nil
}

// fit takes the exponent from the highest rungs that were measured. Its error includes how much it still changes.
func (t *trial) fit() {
	known := slices.DeleteFunc(slices.Clone(t.rungs), func(r rung) bool { return !r.Known() })
	known = known[max(len(known)-3, 0):]
	if len(known) < 2 {
		return
	}
	between := func(a, b rung) (beta, stdErr float64) {
		span := math.Log(b.distance / a.distance)
		return math.Log(b.Halving/a.Halving)/span - 1, math.Hypot(a.Error, b.Error) / span
	}
	last := known[len(known)-1]
	t.beta, t.betaError = between(known[0], last)
	if upper, stdErr := between(known[len(known)-2], last); math.Abs(upper-t.beta) > 1.5*stdErr {
		t.beta, t.betaError = upper, max(stdErr, math.Abs(upper-t.beta))
	}
}

// rarely is the share of steps below which a chain counts as frozen.
const rarely = 0.05

// movesCease reports whether acceptance is low and still falling at the top.
func (t *trial) movesCease() bool {
	top, sections := t.rungs[len(t.rungs)-1], t.ridge.Sections
	narrows := top.section.Width < 1e-2 && top.section.Width < 0.3*sections[max(len(sections)-4, 0)].Width
	if !narrows || top.Acceptance > rarely/10 {
		return false
	}
	// The rule of three bounds a share of which few moves were seen.
	bound := top.Acceptance * (1 + 3/math.Sqrt(max(float64(top.Moves), 1)))
	return top.Moves == 0 || len(t.rungs) > 1 && bound < 0.6*t.rungs[len(t.rungs)-2].Acceptance && bound < t.rungs[0].Acceptance/4
}

func (t *trial) judge(long bool) {
	t.fit()
	top := t.rungs[len(t.rungs)-1]
	isSlow := t.beta > 0.04+3*t.betaError || t.beta > 0.3 && t.beta > 1.5*t.betaError
	switch {
	case t.movesCease() && !(long && isSlow):
		t.conduct, t.beta, t.betaError = frozen, math.NaN(), math.NaN()
	case long && isSlow && (top.Known() || t.movesCease() || top.Acceptance > rarely && top.section.Width > 1e-2):
		t.conduct = slow
	case top.Known() && top.Acceptance > 0 && t.beta < 0.02+2*t.betaError && (t.beta < 0.05 || !long):
		t.conduct = harmless
	}
}
