package returns

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

type candidate struct {
	at  []float64
	sum float64
}

// worstStart searches the ball for the largest sum. Each round keeps the best starts, adds some beside them, and shares out the same work.
func (t *task) worstStart(ctx context.Context) ([]float64, error) {
	const rounds = 5
	whole, err := ensemble.WholeCoordinates(ctx, t.chain)
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	add := func(x []float64) {
		x = t.intoBall(x, whole)
		if norm(x) <= t.Ball*(1+1e-12) && !slices.ContainsFunc(candidates, func(c candidate) bool { return slices.Equal(c.at, x) }) && t.canStand(x) {
			candidates = append(candidates, candidate{at: x})
		}
	}
	dim, rays := t.chain.Dim(), t.rays()
	for i := range min(dim, 8) {
		rays = append(rays, sphere.Axis(dim, i), sphere.Scaled(-1, sphere.Axis(dim, i)))
	}
	if t.verdict.Slowest != nil {
		rays = append(rays, t.verdict.Slowest)
	}
	for _, share := range []float64{1, 0.5, 0} {
		for _, ray := range rays {
			add(sphere.Scaled(share*t.Ball, ray))
		}
	}
	if len(candidates) == 0 {
		return nil, fault.Inputf("no point with density was found in the ball of radius %g", t.Ball)
	}
	var starts [][]float64
	for _, c := range candidates {
		starts = append(starts, c.at)
	}
	if len(starts) == 1 {
		return starts[0], nil
	}
	s, err := t.study(ctx, starts)
	if err != nil || s.halted != nil {
		return starts[0], err
	}

	p, key := s.plan(0), t.chain.Key("supremum")
	for round := range uint64(rounds) {
		size := t.size(p, usualWork/2/rounds/float64(len(candidates)))
		// The starts share their noise, which sharpens the comparison.
		sums, err := parallel.Map(ctx, t.chain.Options.Threads, len(candidates), func(i int) (float64, error) {
			sum, _, err := t.follow(ctx, p, candidates[i].at, size, key.Derive(round))
			return sum, err
		})
		if err != nil {
			return nil, err
		}
		for i, sum := range sums {
			candidates[i].sum = sum
		}
		slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.sum, a.sum) })
		candidates = candidates[:min(len(candidates), rounds+1-int(round))]
		for i := 0; i < min(dim, 4) && round < rounds-2; i++ {
			nudge := sphere.Scaled(math.Ldexp(t.Ball, -2-int(round)), key.Derive(round).Derive(uint64(i)).Direction(dim))
			add(floats.AddTo(make([]float64, dim), candidates[0].at, nudge))
			add(floats.SubTo(make([]float64, dim), candidates[0].at, nudge))
		}
	}
	return candidates[0].at, nil
}

// intoBall draws a point in to the ball, and to the states that the chain takes.
func (t *task) intoBall(x []float64, whole []bool) []float64 {
	if radius := norm(x); radius > t.Ball {
		x = sphere.Scaled(t.Ball/radius, x)
	}
	x = t.intoSpace(x)
	for i := range x {
		if x[i] += 0; whole[i] {
			x[i] = math.Trunc(x[i]*(1+1e-12)) + 0
		}
	}
	return t.intoSpace(x)
}
