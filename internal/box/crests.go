package box

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// Crests follows the highest points of log π on spheres, outward to radius. A
// ridge that no far ray meets is still wide near the origin, where it is picked up.
//
// It returns where they end. If the highest of them falls off a cliff on the
// way, it may only have lost its ridge, and lost is the last point before that.
func (b *Box) Crests(ctx context.Context, radius, step float64) (crests [][]float64, lost []float64) {
	const kept, stagesWithNewStarts = 6, 12
	if b.dim == 1 {
		return nil, nil
	}
	var summits []*climber
	doublings := int(math.Log2(radius/step)) + 1
	for stage := range doublings + 1 {
		r := math.Ldexp(radius, stage-doublings)
		starts := slices.Clone(crests)
		if stage < stagesWithNewStarts && (b.dim <= 3 || stage%3 == 1) {
			starts = append(starts, b.directions(fmt.Sprint("crests ", stage), max(8, 96/b.dim))...)
		}
		onSphere := func(x []float64) { floats.Scale(r/floats.Norm(x, 2), x) }
		crests = nil
		for k, c := range (search{b, 1, onSphere, min(step, r) / 30, 40}).from(ctx, scaled(1, starts), r/8) {
			if k == 0 {
				summits = append(summits, c)
			}
			near := func(other []float64) bool { return sphere.Distance(other, c.at) < r/100 }
			if len(crests) < kept && !slices.ContainsFunc(crests, near) {
				crests = append(crests, c.at)
			}
		}
	}
	return crests, cliff(summits)
}

// cliff returns the point past which the fall from one doubling to the next
// grows far faster than it does afterwards, or nil.
func cliff(summits []*climber) []float64 {
	fall := func(k int) float64 { return summits[k].height - summits[k+1].height }
	growth := func(k int) float64 { return fall(k) / max(math.Abs(fall(k-1)), math.Abs(fall(k-2)), 1) }
	for k := 2; k+2 < len(summits); k++ {
		if growth(k) > 8*max(growth(k+1), 4) {
			return summits[k].at
		}
	}
	return nil
}
