package main

import (
	"math"
	"math/big"
)

var trigonometric = []kernel{
	unary("Sin", "sin x, accurate for |x| < 2⁴⁰", func(b *block, x value) value {
		return b.identityNearZero(x, b.sine(x, 0))
	}),
	unary("Cos", "cos x, accurate for |x| < 2⁴⁰", func(b *block, x value) value { return b.sine(x, 1) }),
	unary("Atan", "arctan x", (*block).atan),
}

// π/2 as the sum of three floats.
const (
	halfPiHigh   = 0x1.921fb54442d18p0
	halfPiMiddle = 0x1.1a62633145c07p-54
	halfPiLow    = math.Pi/2 - halfPiHigh - halfPiMiddle
)

// Each in powers of r².
var (
	// (sin r − r)/r³ and (cos r − 1)/r², for |r| ≤ π/4.
	sineTail   = economize(func(n int) *big.Rat { return overFactorial(-alternating(n), 2*n+3) }, 0, 0.62, 6)
	cosineTail = economize(func(n int) *big.Rat { return overFactorial(-alternating(n), 2*n+2) }, 0, 0.62, 6)
	// (atan r − r)/r³, for |r| ≤ 2/3.
	atanTail = economize(func(n int) *big.Rat { return big.NewRat(-alternating(n), int64(2*n+3)) }, 0, 0.445, 15)
)

// sine is sin(x + quarterTurns·π/2).
func (b *block) sine(x value, quarterTurns uint64) value {
	rounded := b.mulAdd(x, b.number(2/math.Pi), b.number(rounder))
	k := b.sub(rounded, b.number(rounder))
	// x − kπ/2 = r + low.
	first := b.negMulAdd(k, b.number(halfPiHigh), x)
	second := b.mul(k, b.number(halfPiMiddle))
	r := b.sub(first, second)
	low := b.sub(b.sub(b.sub(first, r), second), b.mulSub(k, b.number(halfPiMiddle), second))
	low = b.clamp(b.negMulAdd(k, b.number(halfPiLow), low), -1e-15, 1e-15)
	r = b.clamp(r, -1, 1) // keeps the result bounded where the reduction has no digits left

	square := b.mul(r, r)
	sin := b.add(r, b.mulAdd(b.mul(r, square), b.horner(square, sineTail), low))
	cos := b.add(b.number(1), b.mulSub(square, b.horner(square, cosineTail), b.mul(r, low)))
	quadrant := b.addInt(rounded, b.bits(quarterTurns))
	odd := b.less(b.or(b.shiftLeft(quadrant, 63), b.number(1)), b.number(0))
	return b.xor(b.choose(odd, cos, sin), b.and(b.shiftLeft(quadrant, 62), b.bits(signBit)))
}

// atan uses atan a = π/4 + atan((a − 1)/(a + 1)) = π/2 + atan(−1/a).
func (b *block) atan(x value) value {
	a, one := b.abs(x), b.number(1)
	middle, upper := b.less(b.number(2.0/3), a), b.less(b.number(2.4), a)
	numerator := b.choose(upper, b.number(-1), b.choose(middle, b.sub(a, one), a))
	r := b.div(numerator, b.choose(upper, a, b.choose(middle, b.add(a, one), one)))
	turns := b.choose(upper, one, b.choose(middle, b.number(0.5), b.number(0)))
	square := b.mul(r, r)
	tail := b.mulAdd(b.mul(r, square), b.horner(square, atanTail), b.mul(turns, b.number(halfPiMiddle)))
	return b.or(b.mulAdd(turns, b.number(halfPiHigh), b.add(r, tail)), b.and(x, b.bits(signBit)))
}
