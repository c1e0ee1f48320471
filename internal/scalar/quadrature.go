package scalar

import (
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

// Negligible is the fall in the logarithm of an integrand past which it adds nothing.
const Negligible = 34

// legendre is Gauss's rule on (0, 1). It has points enough for half a bell that falls by [Negligible].
var legendre = sync.OnceValues(func() (points, weights []float64) {
	const order = 24
	points, weights = make([]float64, order), make([]float64, order)
	quad.Legendre{}.FixedLocations(points, weights, 0, 1)
	return points, weights
})

// LogMean returns the logarithm of the mean of f between 0 and end. The positive f must be smooth, and at most about 1.
func LogMean(f func(s *node) *node, end *node) *node {
	points, weights := legendre()
	sum := end.Number(0)
	for i, point := range points {
		sum = sum.Add(f(end.Times(point)).Times(weights[i]))
	}
	return opaque(sum).Log()
}
