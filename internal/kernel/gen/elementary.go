package main

import (
	"math"
	"math/big"
)

var elementary = []kernel{
	unary("Exp", "eˣ", (*block).exp),
	unary("ExpNegAbs", "exp(−|x|)", (*block).expNegAbs),
	unary("Expm1", "eˣ − 1", (*block).expm1),
	unary("Log", "log x", (*block).log).withShortcut(
		func(b *block, x []value) value {
			return b.both(b.less(b.number(smallestNormal), x[0]), b.less(x[0], b.number(math.Inf(1))))
		},
		func(b *block, x []value) value {
			m, e := b.split(x[0])
			return b.logOfParts(b.sub(m, b.number(1)), e, b.mul(e, b.number(ln2Low)))
		}),
	unary("Log1p", "log(1 + x)", (*block).log1p),
	binary("LogAddExp", "log(eˣ + eʸ)", (*block).logAddExp).withShortcut(
		func(b *block, x []value) value { return b.less(b.number(-expVanishes), b.abs(b.sub(x[0], x[1]))) },
		largerOfTwo),
	ternary("LogAddExpFrom", "log(eˣ + eʸ), given z = exp(−|x − y|)", (*block).logAddExpFrom).withShortcut(
		func(b *block, x []value) value { return b.equal(b.oneIfEqual(x[0], x[1], x[2]), b.number(0)) },
		largerOfTwo),
	ternary("OneIfEqual", "x = y ? 1 : z", (*block).oneIfEqual),
}

const (
	smallestNormal = 0x1p-1022
	expVanishes    = -745.2
	expOverflows   = 710
	ln2High        = 0x1.62e42fefp-1 // short, so that its product with an exponent is exact
	ln2Low         = math.Ln2 - ln2High
)

var (
	// (eʳ − 1 − r)/r² for |r| ≤ log(2)/2.
	expTail = economize(func(n int) *big.Rat { return overFactorial(1, n+2) }, -0.3466, 0.3466, 9)
	// (2·atanh(s) − 2s)/s³ in powers of s², for |s| ≤ 1/5.
	atanhTail = economize(func(n int) *big.Rat { return big.NewRat(2, int64(2*n+3)) }, 0, 0.04, 7)
)

// reduceByLn2 returns the whole k and the exact r with x = k·ln2High + r.
func (b *block) reduceByLn2(x value) (k, r value) {
	k = b.sub(b.mulAdd(x, b.number(math.Log2E), b.number(rounder)), b.number(rounder))
	return k, b.negMulAdd(k, b.number(ln2High), x)
}

func (b *block) exp(x value) value { return b.expOfBounded(b.min(b.number(expOverflows), x)) }

func (b *block) expNegAbs(x value) value { return b.expOfBounded(b.negAbs(x)) }

// expOfBounded is eˣ for x ≤ expOverflows.
func (b *block) expOfBounded(x value) value {
	// Underflow takes a slow path in the processor, so those lanes compute e⁰ and drop it.
	vanishes := b.less(x, b.number(expVanishes))
	k, r := b.reduceByLn2(b.choose(vanishes, b.number(0), x))
	r = b.negMulAdd(k, b.number(ln2Low), r)
	power := b.horner(r, append([]float64{1, 1}, expTail...))
	return b.choose(vanishes, b.number(0), b.ldexp(power, k))
}

func (b *block) expm1(x value) value {
	k, high := b.reduceByLn2(b.clamp(x, -40, expOverflows))
	low := b.mul(k, b.number(-ln2Low))
	r := b.add(high, low)
	tail := b.mulAdd(b.mul(r, r), b.horner(r, expTail), low)
	// 2ᵏ(1 + high + tail) − 1, halved on the way because 2^1024 overflows.
	scale := b.powerOfTwo(b.sub(k, b.number(1)))
	half := b.mulAdd(scale, tail, b.mulAdd(scale, high, b.sub(scale, b.number(0.5))))
	return b.identityNearZero(x, b.add(half, half))
}

// identityNearZero keeps tiny x, and the sign of zero, for a function with slope 1 there.
func (b *block) identityNearZero(x, result value) value {
	return b.choose(b.less(b.abs(x), b.number(0x1p-54)), x, result)
}

// split returns m in [√½, √2) and e with x = m·2ᵉ, for a positive normal x.
func (b *block) split(x value) (m, e value) {
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	shifted := b.addInt(x, b.bits(math.Float64bits(1)-rootHalf))
	return b.addInt(b.and(shifted, b.bits(1<<52-1)), b.bits(rootHalf)), b.exponentField(shifted)
}

// splitSubnormal is split for any positive finite x.
func (b *block) splitSubnormal(x value) (m, e value) {
	tiny := b.less(x, b.number(smallestNormal))
	m, e = b.split(b.mul(x, b.choose(tiny, b.number(0x1p54), b.number(1))))
	return m, b.sub(e, b.choose(tiny, b.number(54), b.number(0)))
}

// logOfParts is e·ln2High + log(1 + f) + low, by log(1 + f) = 2·atanh(f/(2 + f)).
func (b *block) logOfParts(f, e, low value) value {
	s := b.div(f, b.add(f, b.number(2)))
	square := b.mul(s, s)
	shortfall := b.mulSub(s, b.negMulAdd(square, b.horner(square, atanhTail), f), low)
	return b.mulAdd(e, b.number(ln2High), b.sub(f, shortfall))
}

// logLimits replaces the result for x outside (0, ∞).
func (b *block) logLimits(x, result value) value {
	result = b.choose(b.less(x, b.number(math.Inf(1))), result, x)
	result = b.choose(b.less(x, b.number(0)), b.number(math.NaN()), result)
	return b.choose(b.equal(x, b.number(0)), b.number(math.Inf(-1)), result)
}

func (b *block) log(x value) value {
	m, e := b.splitSubnormal(x)
	return b.logLimits(x, b.logOfParts(b.sub(m, b.number(1)), e, b.mul(e, b.number(ln2Low))))
}

func (b *block) log1p(x value) value {
	sum := b.add(x, b.number(1))
	lost := b.div(b.sub(x, b.sub(sum, b.number(1))), sum)
	m, e := b.split(sum)
	result := b.logOfParts(b.sub(m, b.number(1)), e, b.mulAdd(e, b.number(ln2Low), lost))
	return b.identityNearZero(x, b.logLimits(sum, result))
}

func (b *block) logAddExp(x, y value) value {
	return b.logAddExpFrom(x, y, b.expNegAbs(b.sub(x, y)))
}

// oneIfEqual mends t = exp(−|x − y|) for equal infinities, which have no difference.
func (b *block) oneIfEqual(x, y, t value) value { return b.choose(b.equal(x, y), b.number(1), t) }

func largerOfTwo(b *block, x []value) value { return b.add(b.max(x[0], x[1]), b.number(0)) }

func (b *block) logAddExpFrom(x, y, t value) value {
	t = b.oneIfEqual(x, y, t)
	larger := b.max(x, y)
	// 1 + t = 2ᵉ(1 + f), where f is exact.
	upper := b.less(b.number(0.5), t)
	f := b.choose(upper, b.mulSub(t, b.number(0.5), b.number(0.5)), t)
	e := b.choose(upper, b.number(1), b.number(0))
	return b.add(larger, b.logOfParts(f, e, b.mul(e, b.number(ln2Low))))
}
