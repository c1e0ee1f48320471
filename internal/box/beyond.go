package box

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// powerTolerance is the change in the power of a tail that counts as none.
const powerTolerance = 0.003

// Power returns the power of the radius that log π follows along a ray, at that
// radius, and how much it changes further out, to 1e100 or to where log π overflows.
// It is steady if that change is small, and does not end just beside a whole number.
//
// A step is lost in rounding out there, but a doubling of the radius is not.
// That is too coarse to rest a verdict on, and enough to withhold one.
func (b *Box) Power(direction []float64, radius float64) (near, change float64, steady bool) {
	radii := []float64{radius / 10}
	for r := radius; r <= 1e100; r *= max(100, r/radius) {
		radii = append(radii, r)
	}
	var points [][]float64
	for _, r := range append(radii, 1e100) {
		points = append(points, sphere.Scaled(r/2, direction), sphere.Scaled(r, direction))
	}
	values := b.values(points)
	if !allFinite(values[:6]) {
		return 0, 0, false
	}
	fall := func(k int) float64 { return values[2*k] - values[2*k+1] }
	power := func(k int) float64 { // NaN if a fall turns into a rise
		return math.Log(fall(k)/fall(k-1)) / math.Log(largest(points[2*k])/largest(points[2*k-2]))
	}
	near = power(1)
	last := near
	for k := 2; 2*k < len(values) && isFinite(fall(k)); k++ {
		if last = power(k); !(math.Abs(last-near) <= powerTolerance) {
			return 0, 0, false
		}
	}
	// Verdicts change at whole powers, and a short ladder cannot tell 0.999 from 1.
	gap := math.Abs(last - math.Round(last))
	return near, math.Abs(last - near), gap < 1e-9 || gap > powerTolerance
}

// largest is the size of the largest coordinate.
func largest(x []float64) float64 { return max(slices.Max(x), -slices.Min(x)) }
