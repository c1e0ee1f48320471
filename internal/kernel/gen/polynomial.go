package main

import "math/big"

// economize returns a near-minimax polynomial on [low, high] for the power
// series Σ term(n)·xⁿ. It cuts a long partial sum down to the given degree,
// each time removing the multiple of a Chebyshev polynomial that cancels the
// leading term.
func economize(term func(n int) *big.Rat, low, high float64, degree int) []float64 {
	const terms, precision = 64, 512
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(precision) }
	product := func(x, y *big.Float) *big.Float { return number(0).Mul(x, y) }

	// T₀ = 1, T₁ = t and Tₙ₊₁ = 2t·Tₙ − Tₙ₋₁, for t = slope·x + offset.
	slope, offset := 2/(high-low), -(high+low)/(high-low)
	chebyshev := [][]*big.Float{{number(1)}, {number(offset), number(slope)}}
	for n := 1; n < terms; n++ {
		next := []*big.Float{number(0)}
		for i, c := range chebyshev[n] {
			next[i].Add(next[i], product(c, number(2*offset)))
			next = append(next, product(c, number(2*slope)))
		}
		for i, c := range chebyshev[n-1] {
			next[i].Sub(next[i], c)
		}
		chebyshev = append(chebyshev, next)
	}

	sum := make([]*big.Float, terms)
	for n := range sum {
		sum[n] = number(0).SetRat(term(n))
	}
	for n := terms - 1; n > degree; n-- {
		multiple := number(0).Quo(sum[n], chebyshev[n][n])
		for i, c := range chebyshev[n] {
			sum[i].Sub(sum[i], product(multiple, c))
		}
	}
	coefficients := make([]float64, degree+1)
	for i := range coefficients {
		coefficients[i], _ = sum[i].Float64()
	}
	return coefficients
}

// overFactorial is sign/n!.
func overFactorial(sign int64, n int) *big.Rat {
	return new(big.Rat).SetFrac(big.NewInt(sign), new(big.Int).MulRange(1, int64(n)))
}

// alternating is (−1)ⁿ.
func alternating(n int) int64 { return int64(1 - 2*(n%2)) }
