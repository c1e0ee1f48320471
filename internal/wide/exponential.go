package wide

import (
	"math"
	"math/big"
	"sync"
)

// guard is the extra precision of intermediate results.
const guard = 64

func newFloat(bits uint, x float64) *big.Float { return new(big.Float).SetPrec(bits).SetFloat64(x) }

func negligible(term, sum *big.Float) bool {
	return term.Sign() == 0 || term.MantExp(nil) < sum.MantExp(nil)-int(sum.Prec())
}

// oddSeries is Σ signⁿ·x^(2n+1)/(2n+1): atanh x for sign 1, atan x for sign −1.
func oddSeries(x *big.Float, sign float64, bits uint) *big.Float {
	sum, power, term := newFloat(bits, 0).Set(x), newFloat(bits, 0).Set(x), newFloat(bits, 0)
	ratio := newFloat(bits, sign)
	ratio.Mul(ratio, x).Mul(ratio, x)
	for n := 3.0; ; n += 2 {
		if term.Quo(power.Mul(power, ratio), big.NewFloat(n)); negligible(term, sum) {
			return sum
		}
		sum.Add(sum, term)
	}
}

// constantBits bounds the precision, plus the exponent of a trigonometric argument.
const constantBits = 8192

// cached returns a constant to any precision. Most callers need few bits, and
// are spared the time that all of them take.
func cached(compute func(bits uint) *big.Float) func(bits uint) *big.Float {
	const few = 768
	short := sync.OnceValue(func() *big.Float { return compute(few + guard) })
	long := sync.OnceValue(func() *big.Float { return compute(constantBits + guard) })
	return func(bits uint) *big.Float {
		if bits <= few {
			return newFloat(bits, 0).Set(short())
		}
		return newFloat(bits, 0).Set(long())
	}
}

// seriesOfInverse is factor·oddSeries(1/n).
func seriesOfInverse(factor, n, sign float64, bits uint) *big.Float {
	inverse := newFloat(bits, 1)
	sum := oddSeries(inverse.Quo(inverse, big.NewFloat(n)), sign, bits)
	return sum.Mul(sum, big.NewFloat(factor))
}

var ln2 = cached(func(bits uint) *big.Float { return seriesOfInverse(2, 3, 1, bits) })

// approximate is the result x·2^shift of a function computed to precision p.
func (p Precision) approximate(x *big.Float, shift int64) Number {
	result := normalize(x, shift)
	return result.widen(result.logSize() - float64(p))
}

// isTiny reports whether f(x) = x + O(x²) is x at this precision.
func (p Precision) isTiny(x Number) bool { return x.logSize() < -float64(p) }

func (x Number) asOwnImage() Number { return x.widen(2 * x.logSize()) }

// smallExpm1 is eˣ − 1 for |x| < 1: Taylor's series at x/2ᵏ, then k doublings.
func (p Precision) smallExpm1(x *big.Float) *big.Float {
	bits := uint(p) + guard
	if p <= Long {
		rounded, _ := x.Float64()
		return newFloat(bits, math.Expm1(rounded))
	}
	halvings := int(math.Sqrt(float64(bits)))
	reduced := newFloat(bits, 0).Set(x)
	reduced.SetMantExp(reduced, -halvings)
	sum, term := newFloat(bits, 0).Set(reduced), newFloat(bits, 0).Set(reduced)
	for n := 2.0; !negligible(term, sum); n++ {
		sum.Add(sum, term.Quo(term.Mul(term, reduced), big.NewFloat(n)))
	}
	for range halvings {
		sum.Mul(sum, term.Add(sum, big.NewFloat(2)))
	}
	return sum
}

// smallLog1p is log(1 + x) for |x| ≤ ½, by Newton's method from the float64 value.
func (p Precision) smallLog1p(x *big.Float) *big.Float {
	bits := uint(p) + guard
	rounded, _ := x.Float64()
	y := newFloat(bits, math.Log1p(rounded))
	if x.MantExp(nil) < -60 {
		y.Set(x)
	}
	for known := Long; known < p; {
		known = min(2*known, p)
		image := known.smallExpm1(y)
		step := newFloat(bits, 0).Sub(x, image)
		y.Add(y, step.Quo(step, image.Add(image, big.NewFloat(1))))
	}
	return y
}

// Exp returns eˣ.
func (p Precision) Exp(x Number) Number {
	switch {
	case !x.IsFinite():
		return fromSpecial(math.Exp(x.special), x)
	case x.logSize() > 51 && !x.Accurate(1, 0):
		return Number{}.widen(max(x.errorBound(), maxExponent))
	case x.logSize() > 51 && x.Sign() > 0:
		return overflow(1)
	case x.logSize() > 51:
		return underflow()
	case p.isTiny(x):
		return p.Add(one, x.asOwnImage())
	}
	k := math.Round(x.Float64() * math.Log2E)
	r := ln2(uint(p) + 2*guard)
	power := p.smallExpm1(r.Sub(x.big(), r.Mul(r, big.NewFloat(k))))
	result := p.approximate(power.Add(power, big.NewFloat(1)), int64(k))
	return result.widen(result.logSize() + x.errorBound())
}

// Expm1 returns eˣ − 1.
func (p Precision) Expm1(x Number) Number {
	switch {
	case p.isTiny(x):
		return x.asOwnImage()
	case x.logSize() < 0:
		return p.approximate(p.smallExpm1(x.big()), 0).widen(x.errorBound())
	}
	return p.Sub(p.Exp(x), one)
}

// Log returns log x.
func (p Precision) Log(x Number) Number {
	if x.mantissa == nil || x.Sign() < 0 {
		return fromSpecial(math.Log(x.proxy()), x)
	}
	// x = m·2ᵉ with m in [¾, 1½), so that nothing cancels near 1.
	m, e := newFloat(x.mantissa.Prec()+1, 0).Set(x.mantissa), x.exponent
	if m.Cmp(big.NewFloat(0.75)) < 0 {
		m, e = m.SetMantExp(m, 1), e-1
	}
	sum := ln2(uint(p) + 2*guard)
	sum.Mul(sum, big.NewFloat(float64(e))).Add(sum, p.smallLog1p(m.Sub(m, big.NewFloat(1))))
	result := normalize(sum, 0)
	return result.widen(min(result.logSize(), 0) - float64(p)).widen(x.errorBound() - x.logSize())
}

// Log1p returns log(1 + x).
func (p Precision) Log1p(x Number) Number {
	switch {
	case p.isTiny(x):
		return x.asOwnImage()
	case x.logSize() < 0:
		return p.approximate(p.smallLog1p(x.big()), 0).widen(x.errorBound())
	}
	return p.Log(p.Add(one, x))
}

// Pow returns xʸ for x ≥ 0.
func (p Precision) Pow(x, y Number) Number {
	if x.mantissa == nil && x.special == 0 && y.Sign() > 0 {
		return Number{}.widen(x.errorBound() * y.Float64())
	}
	return p.Exp(p.Mul(y, p.Log(x)))
}

// LogAddExp returns log(eˣ + eʸ).
func (p Precision) LogAddExp(x, y Number) Number {
	if !x.IsFinite() && x.special == y.special {
		return x
	}
	gap := p.Sub(y, x)
	if gap.Sign() > 0 {
		x, gap = y, gap.Neg()
	}
	return p.Add(x, p.Log1p(p.Exp(gap)))
}

// Logistic returns 1/(1 + e⁻ˣ).
func (p Precision) Logistic(x Number) Number {
	small := p.Exp(x.Abs().Neg())
	if x.Sign() > 0 {
		return p.Quo(one, p.Add(one, small))
	}
	return p.Quo(small, p.Add(one, small))
}
