package stability

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/tail"
)

// A trial is a ladder of bursts along one ridge.
type trial struct {
	ridge *tail.Ridge
	key   noise.Key
	rungs []rung // from the lowest up
	conduct
	beta, betaError float64 // NaN if not fitted
	// byWidth means that too few moves were seen to fit β, so that it comes from the shape of the ridge.
	byWidth bool
	// byShape means that the bursts agree with the β that the ridge's shape predicts, and that was taken.
	byShape bool
}

type rung struct {
	section  tail.Section
	distance float64
	fall     float64
	burst.Pace
}

const (
	// paceWork bounds one burst at first; it is about a tenth of a second.
	paceWork        = 5e8
	wantedBetaError = 0.013
)

// A ridge that may be the slowest gets each of these multiples of the work, until its β has about the wanted error.
var efforts = []float64{4, 16, 48}

// tryRidges runs the chain on each of the ridges, and then for longer on those that may be the slowest.
func (t *terrain) tryRidges(ctx context.Context, ridges []*tail.Ridge) ([]trial, error) {
	trials, err := parallel.Map(ctx, t.chain.Options.Threads, len(ridges), func(i int) (trial, error) {
		defer t.chain.Options.Progress("running on ridges", int64(i+1), int64(len(ridges)))
		return t.try(ctx, ridges[i], t.chain.Key("pace").Derive(uint64(i)), 1)
	})
	for _, effort := range efforts {
		if err != nil {
			break
		}
		open := t.undecided(trials, wantedBetaError*max(1, effort/30))
		_, err = parallel.Map(ctx, t.chain.Options.Threads, len(open), func(i int) (_ any, err error) {
			defer t.chain.Options.Progress("running on the slowest ridges", int64(i+1), int64(len(open)))
			*open[i], err = t.try(ctx, open[i].ridge, open[i].key.Derive(uint64(effort)), effort)
			return nil, err
		})
	}
	return trials, err
}

// undecided returns the two slowest trials whose exponents are rough, and may be the largest.
func (t *terrain) undecided(trials []trial, wanted float64) (open []*trial) {
	surely := math.Inf(-1)
	for _, tried := range trials {
		if tried.conduct == frozen {
			return nil
		} else if tried.conduct == slow && !tried.byWidth {
			surely = max(surely, tried.beta-tried.betaError)
		}
	}
	for i, tried := range trials {
		rough := tried.conduct == unclear && wanted == wantedBetaError || tried.conduct == slow && tried.betaError > wanted && !tried.byShape
		rough = rough && !slices.ContainsFunc(trials, func(other trial) bool {
			return other.conduct == slow && other.betaError < tried.betaError/1.3 && tried.beta-2*tried.betaError < other.beta && tried.betaError < 0.05
		})
		if rough && len(tried.rungs) > 0 && t.isLong(tried.ridge) && !tried.ridge.IsEven() && !(tried.beta+3*tried.betaError < surely) {
			open = append(open, &trials[i])
		}
	}
	slices.SortStableFunc(open, func(a, b *trial) int { return compareTrials(*b, *a) })
	if len(open) > 1 && math.Abs(open[0].beta-open[1].beta) < 2*(open[0].betaError+open[1].betaError) { // mirror images, most likely
		return open[:1]
	}
	return open[:min(len(open), 2)]
}

// unmirrored leaves out the ridges that repeat two others.
func unmirrored(all []tail.Ridge) (ridges []*tail.Ridge) {
	for i, r := range all {
		twins := 0
		for _, other := range ridges {
			if r.Trend == tail.Power && other.Trend == tail.Power && isWide(r) && isWide(*other) && math.Abs(r.Exponent-other.Exponent) < 0.01 {
				twins++
			}
		}
		if len(r.Sections) > 1 && twins < 2 {
			ridges = append(ridges, &all[i])
		}
	}
	return ridges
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
		lowest, spacing = min(5*t.Radius, r.Top().Radius/100), 1.8
	}
	var picked []int
	for i, s := range slices.Backward(r.Sections[1:]) {
		if s.Radius >= lowest && (s.Radius <= highest*t.Radius || i == 0) && (picked == nil || s.Radius*spacing <= r.Sections[picked[len(picked)-1]].Radius) {
			picked = append(picked, i+1)
		}
	}
	return picked
}

func (t *terrain) measure(ctx context.Context, tried *trial, i int, wanted, work float64) (rung, error) {
	s, before := tried.ridge.Sections[i], tried.ridge.Sections[i-1]
	chord := floats.SubTo(make([]float64, len(s.Point)), s.Point, before.Point)
	place := burst.Place{Point: s.Point, Fall: tried.ridge.Fall(i), Outward: sphere.Scaled(s.Radius/(s.Radius-before.Radius), chord)}
	pace, err := burst.Measure(ctx, t.chain, place, wanted, work, tried.key.Derive(uint64(i)))
	return rung{s, floats.Distance(s.Point, t.Centre, 2), place.Fall, pace}, err
}

// try begins at the top. Where that is quick, a few rungs below it are enough. Otherwise the ladder is climbed as far as the work allows.
func (t *terrain) try(ctx context.Context, r *tail.Ridge, key noise.Key, effort float64) (trial, error) {
	tried := trial{ridge: r, key: key, beta: math.NaN(), betaError: math.NaN()}
	wanted, work := max(0.04/math.Pow(effort, 0.35), 0.015), effort*paceWork
	sections, long := t.ladder(r), t.isLong(r)
	var top rung
	for ; top.Steps == 0; sections = sections[1:] {
		if len(sections) == 0 {
			return tried, nil
		}
		var err error
		if top, err = t.measure(ctx, &tried, sections[0], wanted, work/4); unlessUnreadable(err) != nil {
			return tried, err
		} else if err != nil {
			top = rung{}
		}
	}
	traits := t.chain.Sampler.Traits()
	if tried.rungs = []rung{top}; long && tried.judgeEven(traits) && tried.conduct == harmless {
		return tried, nil
	}

	if top.Known() {
		sections = sections[:min(len(sections), 4)]
	}
	tried.rungs = nil
	for _, i := range slices.Backward(sections) {
		next, err := t.measure(ctx, &tried, i, wanted, work)
		if unlessUnreadable(err) != nil {
			return tried, err
		} else if err != nil {
			continue
		}
		tried.rungs = append(tried.rungs, next)
		if spent := next.Spent && (!next.Known() || next.Error > 0.05); spent && !top.Known() || tried.conduct == slow && next.Known() {
			break
		}
	}
	if tried.rungs = append(tried.rungs, top); tried.conduct != slow {
		tried.judge(long, traits.Bounded)
		t.sharpen(&tried)
	}
	return tried, nil
}

// sharpen takes β from the shape of a narrowing ridge, where that is known better and the bursts bear it out.
// It holds for a random walk that moves in every direction.
func (t *terrain) sharpen(tried *trial) {
	walk := t.chain.Sampler
	if !walk.Traits().Symmetric || walk.Noise().Family == noise.Coordinate || tried.ridge.IsEven() || tried.conduct == harmless || tried.conduct == frozen {
		return
	}
	beta, stdErr := t.Crawl(*tried.ridge)
	// Where moves cease the well holds the chain, and then bursts can differ only by being too near the bulk.
	agrees := tried.movesCease() || math.Abs(beta-tried.beta) < 0.2+3*tried.betaError
	if agrees && beta > 0.1 && stdErr < 0.04 {
		tried.conduct, tried.beta, tried.betaError, tried.byWidth, tried.byShape = slow, beta, stdErr, false, true
	}
}
