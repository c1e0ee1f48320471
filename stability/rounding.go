package stability

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/internal/stan"
	"github.com/fluidlim/fluidlim/model"
)

const (
	// stanAttempts is the number of starts that Stan draws before it gives up.
	stanAttempts = 100
	// lapsesTried bounds the failing points that are traced to their cause.
	lapsesTried = 12
	// sidesNamed bounds the parameters that say where it is.
	sidesNamed = 3
)

// A lapse is where the model as written begins to fail, on the way out from the bulk.
type lapse struct {
	stan.Lapse
	edge []float64
}

// findRounding looks for points that have density, at which the model as written gives ±∞ or NaN.
func (q *inquiry) findRounding(ctx context.Context) error {
	written := q.chain.Model.AsWritten()
	if written == nil {
		return nil
	}
	failing := func(points [][]float64) (failed [][]float64) {
		for i, fails := range written.Fails(points...) {
			if fails {
				failed = append(failed, points[i])
			}
		}
		return failed
	}
	starts := q.boxStarts(boxChains)
	lost := failing(starts)
	candidates := slices.Clone(lost)
	for _, line := range q.searchLines() {
		if failed := failing(line); failed != nil && ctx.Err() == nil {
			candidates = append(candidates, failed[0])
		}
	}
	nearest := q.nearestLapse(written, candidates)
	if nearest == nil {
		return ctx.Err()
	}

	sample, err := q.draws(ctx)
	if err != nil {
		return err
	}
	draws := make([][]float64, len(sample))
	for i, p := range sample {
		draws[i] = p.Float64s()
	}
	inside := make([]bool, len(draws))
	if inBulk := q.nearestLapse(written, failing(draws)); inBulk != nil {
		nearest, inside = inBulk, written.Fails(draws...)
	}
	f := Finding{Kind: Rounding, Source: &nearest.Place, Evidence: nearest.Account, Remedy: nearest.Remedy, Where: nearest.Where + ", at the centre of the bulk"}
	if f.From = nearest.edge; !slices.Equal(f.From, q.Centre) {
		f.Direction = q.heading(f.From)
		var sides []string
		for _, i := range q.leading(f.Direction)[:min(len(q.leading(f.Direction)), sidesNamed)] {
			sides = append(sides, q.beyond(f.From, i))
		}
		f.Where = nearest.Where + ", with " + sentence(sides)
	}
	q.weigh(&f, inside)
	// Stan draws a start again if it fails, so before a warm-up only a long run of failures counts.
	share := float64(len(lost)) / float64(len(starts))
	if q.warmsUp() {
		share = math.Pow(share, stanAttempts)
	}
	if q.nearestLapse(written, lost) != nil {
		f.Serious = f.Serious || share >= seriousStarts
		f.Evidence += fmt.Sprintf("; %d of %d starts from the box (-2, 2) lie there", len(lost), len(starts))
	}
	if f.Serious || !q.isRoutine(nearest) {
		q.add(f)
	}
	return nil
}

// searchLines lead out from the bulk along the axes, the ridges and some random directions.
func (q *inquiry) searchLines() (lines [][][]float64) {
	dim := q.chain.Dim()
	var directions [][]float64
	for _, i := range searchAxes(q.chain.Model.Parameters()) {
		directions = append(directions, sphere.Axis(dim, i))
	}
	for k := range min(dim-1, 3) * 2 {
		directions = append(directions, q.Scale.Kick(q.chain.Key("rounding").Derive(uint64(k)).Direction(dim)))
	}
	for _, direction := range directions {
		lines = append(lines, q.outward(direction), q.outward(sphere.Scaled(-1, direction)))
	}
	for _, r := range q.Ridges {
		var line [][]float64
		for _, s := range r.Sections {
			line = append(line, s.Point)
		}
		lines = append(lines, line)
	}
	return lines
}

// nearestLapse traces the failing points that are nearest the bulk back to where they begin to fail.
func (q *inquiry) nearestLapse(written *model.Written, failing [][]float64) *lapse {
	slices.SortStableFunc(failing, func(a, b []float64) int { return cmp.Compare(q.Distance(a), q.Distance(b)) })
	var edges [][]float64
	for _, x := range failing[:min(len(failing), 4*lapsesTried)] {
		edges = append(edges, q.edgeBefore(written, x))
	}
	slices.SortStableFunc(edges, func(a, b []float64) int { return cmp.Compare(q.Distance(a), q.Distance(b)) })
	// The centre of a ring has no density, so the points themselves come after their edges.
	for _, x := range q.WithDensity(slices.Concat(edges[:min(len(edges), lapsesTried)], failing[:min(len(failing), lapsesTried)])) {
		why, explained := written.Explain(x)
		if l := (&lapse{why, x}); explained && (!q.isRoutine(l) || q.mayHoldMass(x)) && !math.IsInf(q.chain.Model.Depth(model.NewPoint(x...)), 0) {
			return l
		}
	}
	return nil
}

// edgeBefore bisects the way from the centre to a failing point, and returns a failing one.
func (q *inquiry) edgeBefore(written *model.Written, outer []float64) []float64 {
	inner := q.Centre
	if written.Fails(inner)[0] {
		return inner
	}
	for range 14 {
		middle := sphere.Scaled(0.5, floats.AddTo(make([]float64, len(inner)), inner, outer))
		if written.Fails(middle)[0] {
			outer = middle
		} else {
			inner = middle
		}
	}
	return outer
}

// isRoutine reports whether any model would fail there: a parameter has rounded to its bound, or nears the end of float64.
func (q *inquiry) isRoutine(l *lapse) bool {
	return l.InTransform || slices.ContainsFunc(q.quantities.At(l.edge), func(x float64) bool {
		return !(math.Abs(x) < 1e100) || x != 0 && math.Abs(x) < 1e-100
	})
}

// mayHoldMass reports whether the density at a point is near enough to that of the bulk for draws to be worth taking.
func (q *inquiry) mayHoldMass(x []float64) bool {
	there, _ := q.chain.Model.LogDensity(model.NewPoint(x...))
	here, _ := q.chain.Model.LogDensity(model.NewPoint(q.Centre...))
	return !(there < here-20-float64(len(x)))
}
