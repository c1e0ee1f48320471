package stability

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
)

// findLongestTime searches the unit sphere for T, the longest time to enter the
// ball. It climbs from the slowest of the starts.
func (e *evidence) findLongestTime(ctx context.Context, starts [][]float64, ball float64) error {
	timed, err := e.slowestFirst(ctx, starts, ball)
	if err != nil || len(timed) == 0 {
		return err
	}
	best := timed[0]
	if dim := e.field.Chain.Dim(); dim > 1 && best.Time-timed[len(timed)-1].Time > 10*flowTolerance*best.Time {
		if best, err = e.climb(ctx, best, ball); err != nil {
			return err
		}
	}
	// On a rough field the search also climbs the errors, so its best start is timed afresh.
	if refined := e.field.Refined(); refined != e.field && e.slider == nil {
		again, err := followAll(ctx, refined, best.Path[:1], ball)
		if err != nil {
			return err
		}
		if len(again) == 1 && arrives(again[0]) {
			best = again[0]
		}
	}
	if e.slowest = best.Path[0]; e.slider == nil || !e.slider.Spent() { // a search that was cut short gives no time
		e.time = float64(best.Time)
	}
	return nil
}

// slowestFirst times the flows from the starts. One that does not arrive joins the evidence.
func (e *evidence) slowestFirst(ctx context.Context, starts [][]float64, ball float64) ([]flow.Branch, error) {
	branches, err := e.follow(ctx, starts, ball)
	var arrivals []flow.Branch
	for _, b := range branches {
		if arrives(b) {
			arrivals = append(arrivals, b)
		} else if !b.Held() || e.slider == nil || !e.slider.Spent() {
			e.branches = append(e.branches, b)
		}
	}
	slices.SortStableFunc(arrivals, func(a, b flow.Branch) int { return cmp.Compare(b.Time, a.Time) })
	return arrivals, err
}

// climb is a pattern search, which needs no smoothness: T is often reached at a
// jump. Each round tries steps both ways along a few tangents, and then the sum
// of those steps, weighted by the slopes that they showed.
func (e *evidence) climb(ctx context.Context, best flow.Branch, ball float64) (flow.Branch, error) {
	c := e.field.Chain
	step, mostRounds, finestStep, tolerance := 0.2, 24, 2e-3, flowTolerance
	if e.slider != nil { // whose times are known to about a hundredth
		mostRounds, finestStep, tolerance = 8, 0.02, slideTolerance/5
	}
	for round := 0; round < mostRounds && step > finestStep; round++ {
		here := best.Path[0]
		var trials [][]float64
		for _, tangent := range tangents(best, c.Key("climb").Derive(uint64(round))) {
			trials = append(trials, sphere.Nudge(here, step, tangent), sphere.Nudge(here, -step, tangent))
		}
		timed, err := e.slowestFirst(ctx, trials, ball)
		if err != nil {
			return best, err
		}
		if c.Dim() > 2 {
			uphill := make([]float64, c.Dim())
			for _, b := range timed {
				floats.AddScaled(uphill, float64(b.Time-best.Time), sphere.Tangent(here, b.Path[0]))
			}
			uphill = sphere.Unit(uphill)
			further, err := e.slowestFirst(ctx, [][]float64{sphere.Nudge(here, step, uphill), sphere.Nudge(here, 3*step, uphill)}, ball)
			if err != nil {
				return best, err
			}
			timed = append(timed, further...)
		}
		previous := best.Time
		for _, b := range timed {
			if b.Time > best.Time {
				best = b
			}
		}
		if best.Time < previous*maybe.Number(1+10*tolerance) {
			step /= 3
		}
	}
	return best, nil
}

// tangents returns a few orthonormal vectors across a branch's start. They span
// the branch's own path, which in many dimensions holds most of what changes its
// time, and two directions at random.
func tangents(b flow.Branch, key noise.Key) [][]float64 {
	const pathPoints = 6
	var candidates [][]float64
	for i := pathPoints; i > 0; i-- {
		candidates = append(candidates, sphere.Unit(b.Path[i*(len(b.Path)-1)/pathPoints]))
	}
	basis := [][]float64{b.Path[0]}
	for _, v := range append(candidates, key.Derive(0).Direction(len(basis[0])), key.Derive(1).Direction(len(basis[0]))) {
		basis = extendBasis(basis, v)
	}
	return basis[1:]
}
