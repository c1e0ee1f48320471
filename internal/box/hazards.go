package box

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// Hazards looks near the origin for a pole, where the density grows without
// bound, and if asked for a cusp, where its gradient does. Either may be nil.
func (b *Box) Hazards(ctx context.Context, step float64, cusps bool) (pole, cusp []float64) {
	suspects := append(b.spikes(), b.extremes(ctx, 1, step)...)
	if cusps {
		suspects = append(suspects, b.extremes(ctx, -1, step)...)
	}
	across := b.directions("approach", 1)[0]
	for _, x := range suspects {
		for _, side := range []float64{1, -1} {
			density, gradient := b.approach(x, sphere.Scaled(side*max(1, largest(x)), across), cusps)
			if density {
				return x, nil
			} else if gradient && cusp == nil {
				cusp = x
			}
		}
	}
	return nil, cusp
}

// extremes returns the peaks of sign·log π that climbs reach from near the origin.
func (b *Box) extremes(ctx context.Context, sign, step float64) (peaks [][]float64) {
	// A weak pole draws in few climbs, so there are many where they are cheap.
	starts := make([][]float64, min(max(10, 2400/b.dim/b.dim), 300*b.dim))
	for k := range starts {
		radius := 0.2 * math.Pow(100, float64(k)/float64(len(starts)))
		starts[k] = sphere.Scaled(radius, noise.Key(0).Named("hazards").Derive(uint64(k)).Direction(b.dim))
	}
	confine, rounds := func([]float64) {}, 200
	if sign < 0 { // most descents would leave for the tails
		confine, rounds = func(x []float64) { floats.Scale(min(1, 100/floats.Norm(x, 2)), x) }, 80
	}
	for _, c := range (search{b, sign, confine, 1e-15, rounds}).from(ctx, starts, min(step, 1)/math.Pi/10) {
		if !slices.ContainsFunc(peaks, func(peak []float64) bool { return floats.Distance(peak, c.at, 2) < 1e-4 }) {
			peaks = append(peaks, c.at)
		}
	}
	return peaks
}

// approach reports whether log π, and the log of its gradient, keep rising on
// the way to a point. Near a pole they rise no less from each distance to the next.
func (b *Box) approach(point, from []float64, withGradient bool) (density, gradient bool) {
	var densities, gradients [3]float64
	for i, distance := range []float64{1e-4, 1e-7, 1e-10} {
		x := [][]float64{floats.AddScaledTo(make([]float64, b.dim), point, distance, from)}
		if densities[i] = b.values(x)[0]; withGradient {
			gradients[i] = math.Log(floats.Norm(b.evaluate(b.function.WithSlopes(), x)[1:], 2))
		}
	}
	rises := func(y [3]float64) bool { return y[1]-y[0] > 1e-3 && y[2]-y[1] > 0.5*(y[1]-y[0]) }
	return rises(densities), rises(gradients)
}
