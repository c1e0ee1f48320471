package main

import (
	"math"
	"math/big"
)

// Each lane has its own xoshiro256++ generator, whose four words are rows that
// these kernels read and write. Draws resolve 32 bits or more, so polynomials
// good to 2⁻³² suffice.
var random = []kernel{
	{name: "Uniform", doc: "a uniform draw on (−1, 1), after four rows of generator state", outputs: 5,
		body: func(b *block) {
			word, _ := b.nextWord(0)
			b.store(4, b.mulSub(b.betweenOneAndTwo(word), b.number(2), b.number(3)))
		}},
	{name: "AddExponential", doc: "x − log U, after four rows of generator state", inputs: 1, outputs: 5, lag: 5,
		body: func(b *block) {
			word, _ := b.nextWord(1)
			draw := b.scaledLog(b.sub(b.betweenOneAndTwo(word), b.number(1)), -1)
			b.store(5, b.add(b.load(0), draw))
		}},
	{name: "NormalPair", doc: "two standard normal draws, after four rows of generator state", outputs: 6, lag: 5,
		body: (*block).boxMuller},
}

var (
	// 2·atanh(s)/s in powers of s², for |s| ≤ (√2 − 1)/(√2 + 1).
	shortAtanh = economize(func(n int) *big.Rat { return big.NewRat(2, int64(2*n+1)) }, 0, 0.02944, 4)
	// sin(r)/r and cos r in powers of r², for |r| ≤ π/2.
	shortSine   = economize(func(n int) *big.Rat { return overFactorial(alternating(n), 2*n+1) }, 0, 2.4675, 5)
	shortCosine = economize(func(n int) *big.Rat { return overFactorial(alternating(n), 2*n) }, 0, 2.4675, 5)
)

// nextWord advances the generator held in four operands from first. The spare
// word is independent of this output and the next.
func (b *block) nextWord(first int) (word, spare value) {
	s0, s3 := b.load(first), b.load(first+3)
	word = b.addInt(b.rotateLeft(b.addInt(s0, s3), 23), s0)
	s1 := b.load(first + 1)
	s3 = b.xor(s3, s1)
	b.store(first+3, b.rotateLeft(s3, 45))
	spare = b.xor(b.load(first+2), s0)
	b.store(first, b.xor(s0, s3))
	b.store(first+1, b.xor(s1, spare))
	b.store(first+2, b.xor(spare, b.shiftLeft(s1, 17)))
	return word, spare
}

// betweenOneAndTwo turns the top bits of a word into an odd multiple of 2⁻⁵².
func (b *block) betweenOneAndTwo(word value) value {
	return b.or(b.shiftRight(word, 12), b.bits(math.Float64bits(1)|1))
}

// scaledLog is factor·log u, for u = m·2ᵉ in (0, 1], by log m = log √2 + 2·atanh((m − √2)/(m + √2)).
// A bias just above the polynomial's error keeps the logarithm negative.
func (b *block) scaledLog(u value, factor float64) value {
	const bias = 1e-11
	m, e := b.frexp(u)
	s := b.div(b.sub(m, b.number(math.Sqrt2)), b.add(m, b.number(math.Sqrt2)))
	whole := b.mulAdd(e, b.number(factor*math.Ln2), b.number(factor*(math.Ln2/2-bias)))
	return b.mulAdd(s, b.horner(b.mul(s, s), scaled(shortAtanh, factor, 1)), whole)
}

// scaled returns the coefficients of factor·p(ratio·x).
func scaled(p []float64, factor, ratio float64) []float64 {
	coefficients := make([]float64, len(p))
	for i, c := range p {
		coefficients[i], factor = factor*c, factor*ratio
	}
	return coefficients
}

// boxMuller spends half a word on the radius and half on the angle. The spare
// word continues the radius's uniform to 2⁻⁸⁴, so the tails reach 10.8, not 6.7.
func (b *block) boxMuller() {
	word, spare := b.nextWord(0)
	coarse := b.sub(b.or(b.shiftRight(word, 32), b.number(0x1p20)), b.number(0x1p20+0x1p-32))
	radius := b.sqrt(b.scaledLog(b.mulAdd(b.betweenOneAndTwo(spare), b.number(0x1p-32), coarse), -2))

	// The angle π·turn covers half the circle, and the lowest bit chooses which half.
	turn := b.sub(b.or(b.and(word, b.bits(1<<32-1)), b.number(0x1p20)), b.number(0x1p20+0.5))
	radius = b.xor(radius, b.shiftLeft(word, 63))
	square := b.mul(turn, turn)
	b.store(4, b.mul(radius, b.horner(square, scaled(shortCosine, 1, math.Pi*math.Pi))))
	b.store(5, b.mul(b.mul(radius, turn), b.horner(square, scaled(shortSine, math.Pi, math.Pi*math.Pi))))
}
