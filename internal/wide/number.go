// Package wide is arithmetic with as many digits as asked for, an exponent of
// fifty bits, and a running estimate of each number's error.
//
// It serves anchors, the slow exact path and tests. Numbers are immutable.
package wide

import (
	"math"
	"math/big"
)

// maxExponent keeps exponents, and sums of a few, whole in a float64.
const maxExponent = 1 << 51

// A Number is mantissa·2^exponent, or zero, an infinity or NaN. The zero value is 0.
type Number struct {
	mantissa *big.Float // in ±[½, 1); nil for a special value
	exponent int64
	special  float64

	inexact  bool
	logError float64 // log₂ of the absolute error; +Inf past the range of exponents
}

// FromFloat returns x exactly.
func FromFloat(x float64) Number {
	if x == 0 || x-x != 0 {
		return Number{special: x}
	}
	return normalize(big.NewFloat(x), 0)
}

// FromBig returns x exactly.
func FromBig(x *big.Float) Number { return normalize(new(big.Float).Copy(x), 0) }

// normalize returns x·2^shift, and takes x over.
func normalize(x *big.Float, shift int64) Number {
	if x.Sign() == 0 {
		return Number{}
	}
	exponent := shift + int64(x.MantExp(x))
	switch {
	case exponent > maxExponent:
		return overflow(x.Sign())
	case exponent < -maxExponent:
		return underflow()
	}
	return Number{mantissa: x, exponent: exponent}
}

func overflow(sign int) Number { return Number{special: math.Inf(sign)}.widen(math.Inf(1)) }
func underflow() Number        { return Number{}.widen(-maxExponent) }

// widen returns x with an error of at least 2^logError.
func (x Number) widen(logError float64) Number {
	if logError > x.errorBound() {
		x.inexact, x.logError = true, logError
	}
	return x
}

func (x Number) errorBound() float64 {
	if x.inexact {
		return x.logError
	}
	return math.Inf(-1)
}

// logSize is log₂|x|, to within one.
func (x Number) logSize() float64 {
	if x.mantissa == nil {
		return math.Log2(math.Abs(x.special))
	}
	return float64(x.exponent)
}

// Accurate reports whether the error is below 2^−bits·|x|, or below 2^floor.
func (x Number) Accurate(bits int, floor float64) bool {
	if !x.inexact || x.logError < floor {
		return true
	}
	return x.mantissa != nil && x.logError <= x.logSize()-float64(bits)
}

// OutOfRange reports whether x came from a number too large for any precision to hold.
func (x Number) OutOfRange() bool { return math.IsInf(x.errorBound(), 1) }

// Lost reports whether nothing is known of x: it is out of range, or is a
// special value only because a difference had no digits left.
func (x Number) Lost() bool { return x.errorBound() >= maxExponent }

// IsFinite reports whether x is neither infinite nor NaN.
func (x Number) IsFinite() bool { return x.mantissa != nil || x.special == 0 }

// Sign returns −1, 0 or 1. It is 0 for NaN.
func (x Number) Sign() int {
	switch {
	case x.mantissa != nil:
		return x.mantissa.Sign()
	case x.special > 0:
		return 1
	case x.special < 0:
		return -1
	}
	return 0
}

// Parts returns m and e with x ≈ m·2ᵉ. For a special value, m is that value.
func (x Number) Parts() (m, e float64) {
	if x.mantissa == nil {
		return x.special, 0
	}
	m, _ = x.mantissa.Float64()
	return m, float64(x.exponent)
}

// Float64 rounds x.
func (x Number) Float64() float64 {
	m, e := x.Parts()
	return math.Ldexp(m, int(max(-5000, min(e, 5000))))
}

// big returns x, whose exponent must fit in 32 bits.
func (x Number) big() *big.Float {
	if x.mantissa == nil {
		return new(big.Float)
	}
	return new(big.Float).SetMantExp(x.mantissa, int(x.exponent))
}

// proxy stands for x in a float64 operation that involves a special value.
func (x Number) proxy() float64 {
	if x.mantissa == nil {
		return x.special
	}
	return float64(x.mantissa.Sign())
}

// Neg returns −x.
func (x Number) Neg() Number {
	if x.mantissa != nil {
		x.mantissa = new(big.Float).Neg(x.mantissa)
	}
	x.special = 0 - x.special
	return x
}

// Abs returns |x|.
func (x Number) Abs() Number {
	if x.Sign() < 0 {
		return x.Neg()
	}
	return x
}
