package lyapunov

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// A trip is chains from one start, each stopped when it has come in, or at a cutoff.
type trip struct {
	start []float64
	// ratio is the mean of V at the stop over V at the start. It is NaN if there were no chains.
	ratio, stdErr float64
	// median is the step by which half had come in, or +∞.
	median, work float64
}

const tripChains = 64

var errSlow = errors.New("no fluid limit was found, and the chain takes too long to come in for a simulation to show it")

// travel runs for at most cutoff steps and so much work. Without a V it stops once half of the chains are in. Their streams are numbered from first.
func (t *territory) travel(ctx context.Context, v *function, start model.Point, cutoff, allowed float64, first int) (trip, error) {
	c, r := t.chain, trip{start: start.Float64s(), ratio: math.NaN(), median: math.Inf(1)}
	runner, ball, before := c.NewRunner(tripChains), t.verdict.Fluid.Lambda*floats.Norm(r.start, 2), 0.0
	if v != nil {
		before = v.logAt(r.start)
	}
	err := runner.Start(slices.Repeat([]model.Point{start}, tripChains), t.key.Named("trips"), first)
	var ratios moments.Vector
	stopped, x := make([]bool, tripChains), make([]float64, c.Dim())
	for step := 1.0; err == nil && ratios.Count() < tripChains && (v != nil || math.IsInf(r.median, 1)); step++ {
		err = runner.Advance(ctx, 1)
		r.work = tripChains * (step*float64(10+2*c.Dim()) + t.stepCost*max(step*float64(max(c.Sampler.Traits().Leapfrogs, 1)), runner.Trees(0).Leapfrogs))
		if r.work > allowed {
			return r, errSlow
		}
		for lane := range stopped {
			if stopped[lane] {
				continue
			}
			if runner.Position(lane, x); floats.Dot(x, x) > ball*ball && step < cutoff {
				continue
			}
			if stopped[lane] = true; v == nil {
				ratios.Add(0)
			} else {
				ratios.Add(math.Exp(min(v.logAt(x)-before, 100)))
			}
		}
		if 2*ratios.Count() >= tripChains {
			r.median = min(r.median, step)
		}
	}
	if burst.Unreadable(err) {
		return r, nil
	} else if err == nil {
		r.ratio, r.stdErr, r.work = ratios.Mean()[0], ratios.StdErr()[0], r.work+2e4*tripChains
	}
	return r, err
}

// trips start at a radius: toward the worst point so far, and in a spread of the other directions.
func (t *territory) trips(ctx context.Context, v *function, worst []float64, radius, cutoff, allowed float64) ([]trip, error) {
	var directions [][]float64
	if worst != nil {
		directions = append(directions, sphere.Unit(worst))
	}
	for _, list := range [][][]float64{t.generic, t.special} {
		for i := 0; i < len(list); i += 1 + len(list)/8 {
			directions = sphere.AddNew(directions, list[i], 1e-9)
		}
	}
	trips, err := parallel.Map(ctx, t.chain.Options.Threads, len(directions), func(i int) (trip, error) {
		start, _ := t.at(track{direction: directions[i]}, radius)
		return t.travel(ctx, v, start, cutoff, allowed/float64(len(directions)), 0)
	})
	if trips = slices.DeleteFunc(trips, func(r trip) bool { return math.IsNaN(r.ratio) }); err == nil && len(trips) == 0 {
		err = errSlow
	}
	return trips, err
}

func highestRatio(trips []trip) (worst trip) {
	for _, r := range trips {
		if r.ratio+r.stdErr >= worst.ratio+worst.stdErr {
			worst = r
		}
	}
	return worst
}

// findStoppedRadius doubles the radius until the stopped chain is at least halfway to its contraction, three times running.
func (t *territory) findStoppedRadius(ctx context.Context, v *function, beta float64, r *StateDependent) error {
	left, passed := float64(usualWork), 0
	for radius := t.stride; passed < 3 && radius < t.top; radius *= 2 {
		trips, err := t.trips(ctx, v, r.Where, radius, float64(r.Cutoff)*math.Pow(radius, 1+beta), left)
		if err == errSlow && radius > 64*t.stride {
			break
		} else if err != nil && err != errSlow {
			return err
		}
		for _, trip := range trips {
			left -= trip.work
		}
		if worst := highestRatio(trips); err != nil || worst.ratio+worst.stdErr > float64(1+r.Contraction)/2 {
			passed, r.Radius = 0, maybe.None()
		} else if passed++; passed == 1 {
			r.Radius = maybe.Number(radius)
		}
	}
	return nil
}

// contractionOfChains serves a chain with no fluid limit: one that contracts at each step, or diffuses.
// In place of the fluid time it takes the longest median time to come in. It returns four standard errors.
func (t *territory) contractionOfChains(ctx context.Context, v *function, beta float64, settled maybe.Number, r *StateDependent) (doubt float64, err error) {
	// At this radius the way in takes some thousands of steps, or is far out.
	radius := min(t.stride*math.Pow(2500, 1/max(1+beta, 0.6)), t.top)
	if settled.Known() {
		radius = max(radius, 4*float64(settled))
	}
	trips, err := t.trips(ctx, nil, r.Where, radius, math.Inf(1), usualWork)
	for ; err == errSlow && radius > 300*t.stride && !(radius < 16*float64(settled)); trips, err = t.trips(ctx, nil, r.Where, radius, math.Inf(1), usualWork) {
		radius /= 8
	}
	if err != nil {
		return 0, err
	}
	cutoff := 0.0
	for _, trip := range trips {
		cutoff = max(cutoff, 2*trip.median)
	}
	if trips, err = t.trips(ctx, v, r.Where, radius, cutoff, 4*usualWork); err != nil {
		return 0, err
	}
	// The worst of many small trips is too high by chance, so it is run afresh, and longer.
	worst := highestRatio(trips)
	repeats, err := parallel.Map(ctx, t.chain.Options.Threads, max(2, min(int(usualWork/2/worst.work), 32)), func(i int) (trip, error) {
		return t.travel(ctx, v, model.NewPoint(worst.start...), cutoff, 4*usualWork, (1+i)*tripChains)
	})
	var ratios moments.Vector
	for _, repeat := range repeats {
		ratios.Add(repeat.ratio, repeat.stdErr*repeat.stdErr)
	}
	if err != nil {
		return 0, err
	}
	r.Contraction, r.Where, r.Cutoff = maybe.Number(ratios.Mean()[0]), worst.start, maybe.Number(cutoff/math.Pow(radius, 1+beta))
	return 4 * math.Sqrt(ratios.Mean()[1]/float64(len(repeats))), nil
}
