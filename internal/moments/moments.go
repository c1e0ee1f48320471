// Package moments keeps running means and standard errors.
package moments

import (
	"math"
	"slices"
)

// A Vector accumulates samples of a vector, by Welford's method. The zero value is empty.
type Vector struct {
	count int
	mean  []float64
	root  []float64 // of the sum of squared deviations, which would overflow at radius 1e155
}

// Add counts one sample.
func (v *Vector) Add(sample ...float64) {
	if v.count++; v.count == 1 {
		v.mean, v.root = slices.Clone(sample), make([]float64, len(sample))
		return
	}
	share := 1 / float64(v.count)
	shrink := math.Sqrt(1 - share)
	for i, x := range sample {
		deviation := x - v.mean[i]
		v.mean[i] += float64(deviation * share)
		v.root[i] = hypot(v.root[i], deviation*shrink)
	}
}

// hypot saves math.Hypot's division where nothing can overflow or underflow.
func hypot(x, y float64) float64 {
	if squares := float64(x*x) + float64(y*y); 1e-280 < squares && squares < 1e280 {
		return math.Sqrt(squares)
	}
	return math.Hypot(x, y)
}

// Count is the number of samples.
func (v *Vector) Count() int { return v.count }

// Mean returns the mean of each coordinate.
func (v *Vector) Mean() []float64 { return slices.Clone(v.mean) }

// StdErr returns the standard error of each mean. It is NaN for one sample.
func (v *Vector) StdErr() []float64 {
	errors := slices.Clone(v.root)
	for i := range errors {
		errors[i] /= math.Sqrt(float64(v.count) * float64(v.count-1))
	}
	return errors
}
