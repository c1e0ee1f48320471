package scalar

import "slices"

// polynomial returns c[0] + c[1]·x + c[2]·x² + ….
func polynomial(c []float64, x *node) *node {
	sum := x.Number(0)
	for _, coefficient := range slices.Backward(c) {
		sum = sum.Mul(x).Plus(coefficient)
	}
	return sum
}

// chord returns (p(x) − p(y))/(x − y) for the [polynomial] p, without subtracting.
func chord(c []float64, x, y *node) *node {
	value, slope := x.Number(0), x.Number(0)
	for _, coefficient := range slices.Backward(c) {
		value, slope = value.Mul(x).Plus(coefficient), slope.Mul(y).Add(value)
	}
	return slope
}
