package box

import (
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
func (b *Box) Crests(radius, step float64) (crests [][]float64, lost []float64) {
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
			starts = append(starts, b.directions(string(rune('a'+stage)), max(8, 96/b.dim))...)
		}
		onSphere := func(x []float64) { floats.Scale(r/floats.Norm(x, 2), x) }
		crests = nil
		for k, c := range (search{b, 1, onSphere, min(step, r) / 30, 40}).from(scaled(1, starts), r/8) {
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

// Hazards looks near the origin for a pole, where the density grows without
// bound, and if asked for a cusp, where its gradient does. Either may be nil.
//
// It climbs to the peaks of log π from some starts, and for cusps also descends to its pits.
func (b *Box) Hazards(step float64, cusps bool) (pole, cusp []float64) {
	var starts [][]float64
	for _, radius := range []float64{0.3, 1, 3, 10, 30} {
		starts = append(starts, scaled(radius, b.directions("hazards", max(2, 24/b.dim)))...)
	}
	signs := []float64{1}
	if cusps {
		signs = append(signs, -1)
	}
	for _, sign := range signs {
		confine := func(x []float64) {
			if sign < 0 { // every descent would leave for the tails
				floats.Scale(min(1, 100/floats.Norm(x, 2)), x)
			}
		}
		for _, c := range (search{b, sign, confine, 1e-15, 200}).from(scaled(1, starts), min(step, 1)/math.Pi/4) {
			for _, side := range scaled(max(1, largest(c.at)), b.directions("approach", 2)) {
				density, gradient := b.approach(c.at, side, cusps)
				if density {
					return c.at, nil
				} else if gradient && cusp == nil {
					cusp = c.at
				}
			}
		}
	}
	return nil, cusp
}

// approach reports whether log π, and the log of its gradient, keep rising on
// the way to a point. Near a pole they rise no less from each distance to the next.
func (b *Box) approach(point, from []float64, withGradient bool) (density, gradient bool) {
	var densities, gradients [3]float64
	for i, distance := range []float64{1e-4, 1e-7, 1e-10} {
		x := [][]float64{floats.AddScaledTo(make([]float64, b.dim), point, distance, from)}
		if densities[i] = b.values(x)[0]; withGradient {
			gradients[i] = math.Log(floats.Norm(evaluate(b.function.WithSlopes(), x)[1:], 2))
		}
	}
	rises := func(y [3]float64) bool { return y[1]-y[0] > 1e-3 && y[2]-y[1] > 0.5*(y[1]-y[0]) }
	return rises(densities), rises(gradients)
}
