package wide

import "math"

// WithError returns x, known to within an absolute error. A value that is not finite is taken as it is.
func WithError(x, absolute float64) Number {
	if x-x != 0 {
		return FromFloat(x)
	}
	return FromFloat(x).widen(min(math.Log2(absolute), maxExponent))
}

// Float64Error bounds the distance from [Number.Float64] to the true value of a finite x.
func (x Number) Float64Error() float64 {
	return math.Abs(Quick.Sub(x, FromFloat(x.Float64())).Float64()) + math.Exp2(x.errorBound())
}
