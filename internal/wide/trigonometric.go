package wide

import (
	"math"
	"math/big"
)

// Machin's formula: π/2 = 8·atan(1/5) − 2·atan(1/239).
var halfPi = cached(func(bits uint) *big.Float {
	sum := seriesOfInverse(8, 5, -1, bits)
	return sum.Sub(sum, seriesOfInverse(2, 239, -1, bits))
})

// Pi returns π.
func (p Precision) Pi() Number { return (p + guard).approximate(halfPi(uint(p)+guard), 1) }

// Sin returns sin x.
func (p Precision) Sin(x Number) Number {
	if p.isTiny(x) {
		return x.asOwnImage()
	}
	return p.sine(x, 0)
}

// Cos returns cos x.
func (p Precision) Cos(x Number) Number {
	if p.isTiny(x) {
		return one.widen(2 * max(x.logSize(), x.errorBound()))
	}
	return p.sine(x, 1)
}

// sine is sin(x + quarterTurns·π/2).
func (p Precision) sine(x Number, quarterTurns int64) Number {
	if !x.IsFinite() {
		return fromSpecial(math.NaN(), x)
	}
	bits := uint(p) + guard
	if x.logSize() > float64(constantBits-bits) {
		return Number{}.widen(math.Inf(1))
	}
	r := halfPi(bits + uint(max(x.exponent, 0)))
	turns, _ := new(big.Float).SetPrec(r.Prec()).Quo(x.big(), r).Int(nil)
	r.Sub(x.big(), r.Mul(r, new(big.Float).SetInt(turns))).SetPrec(bits)
	quadrant := turns.Mod(turns.Add(turns, big.NewInt(quarterTurns)), big.NewInt(4)).Int64()

	term, n := newFloat(bits, 0).Set(r), 1.0
	if quadrant%2 == 1 {
		term, n = newFloat(bits, 1), 0
	}
	if quadrant >= 2 {
		term.Neg(term)
	}
	sum := newFloat(bits, 0).Set(term)
	for r.Mul(r, r); !negligible(term, sum); n += 2 {
		sum.Add(sum, term.Quo(term.Mul(term, r), big.NewFloat(-(n+1)*(n+2))))
	}
	return p.approximate(sum, 0).widen(8 - float64(bits)).widen(x.errorBound())
}

// Atan returns arctan x.
func (p Precision) Atan(x Number) Number {
	switch {
	case math.IsNaN(x.special):
		return x
	case p.isTiny(x):
		return x.asOwnImage()
	case x.logSize() > 1:
		return p.Sub(p.Mul(p.Pi(), FromFloat(float64(x.Sign())/2)), p.Atan(p.Quo(one, x)))
	}
	// atan x = 2·atan(x/(1 + √(1 + x²))).
	const halvings = 4
	bits := uint(p) + guard
	r, root := newFloat(bits, 0).Set(x.big()), newFloat(bits, 0)
	for range halvings {
		root.Sqrt(root.Add(root.Mul(r, r), big.NewFloat(1)))
		r.Quo(r, root.Add(root, big.NewFloat(1)))
	}
	return p.approximate(oddSeries(r, -1, bits), halvings).widen(x.errorBound())
}
