package main

import "math"

// The kernels for numbers m·2ᵉ whose exponent e is a float of its own.
var extended = []kernel{
	binary("Ldexp", "x·2ʸ, for a whole y and x within 2^±400", func(b *block, x, y value) value {
		return b.ldexp(x, b.clamp(y, -2040, 2040))
	}),
	unary("Mantissa", "m in x = m·2ᵉ, √½ ≤ |m| < √2; x itself if that is 0 or not finite", func(b *block, x value) value {
		m, _ := b.splitSubnormal(b.abs(x))
		return b.choose(b.isOrdinary(x), b.or(m, b.and(x, b.bits(signBit))), x)
	}),
	binary("Exponent", "e + y for x = m·2ᵉ; −2⁸⁰ for x = 0 and 2⁸⁰ if x is not finite", func(b *block, x, y value) value {
		_, e := b.splitSubnormal(b.abs(x))
		beyond := b.choose(b.equal(x, b.number(0)), b.number(-0x1p80), b.number(0x1p80))
		return b.choose(b.isOrdinary(x), b.add(e, y), beyond)
	}),
	ternary("AlignAdd", "x·2^min(z, 0) + y·2^min(−z, 0), for a whole z", func(b *block, x, y, z value) value {
		first := b.less(b.number(0), z)
		// Past 600 bits the smaller term is lost anyway, and it stays clear of underflow.
		scale := b.powerOfTwo(b.max(b.negAbs(z), b.number(-600)))
		return b.mulAdd(b.choose(first, y, x), scale, b.choose(first, x, y))
	}),
}

func (b *block) isOrdinary(x value) value {
	size := b.abs(x)
	return b.both(b.less(b.number(0), size), b.less(size, b.number(math.Inf(1))))
}
