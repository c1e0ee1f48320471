package scalar

import "math"

var gammas = []*Function{
	unary("lgamma", LogGamma).onNumber(logGammaOfNumber),
	unary("tgamma", gamma).onNumber(math.Gamma),
	binary("lbeta", func(a, b *node) *node { return nanIfNegative(LogBeta(a, b), a, b) }),
	binary("beta", func(a, b *node) *node { return nanIfNegative(LogBeta(a, b), a, b).Exp() }),
	unary("digamma", digamma), unary("trigamma", trigamma),
}

// nanIfNegative is value, or NaN where one of the others is negative.
func nanIfNegative(value *node, others ...*node) *node {
	for _, x := range others {
		if !isNonNegative(x) {
			value = x.Neg().Select(x.Number(math.NaN()), value)
		}
	}
	return value
}

// Γ(x) = Γ(z)/(x(x + 1)…(x + 7)) moves the argument to z = x + 8, where Stirling's series is good to 1e-15.
const shift = 8

// stirling holds B₂ₖ/(2k(2k − 1)), the coefficients of that series.
var stirling = []float64{1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400}

// HalfLogTwoPi returns log √(2π) in the graph of like.
func HalfLogTwoPi(like *node) *node { return like.Graph().Pi().Times(2).Log().Times(0.5) }

// remainder is R in log Γ(x) = (x + ½)·log z − z − log x + log √(2π) + R. It lies in (0, 6.1).
func remainder(x *node) *node {
	w := x.Plus(shift).Inverse()
	square, rest := w.Square(), w.Times(-shift).Plus(1)
	product := w.Times(-shift / 2).Plus(1) // (x + 1)…(x + 7)/z⁷, in pairs
	for j := 1.0; j < shift/2; j++ {
		product = product.Mul(square.Times(j * (shift - j)).Add(rest))
	}
	return polynomial(stirling, square).Mul(w).Sub(opaque(product).Log())
}

// stirlingError returns log Γ(x) − (x − ½)·log x + x − log √(2π).
func stirlingError(x *node) *node {
	return x.Plus(0.5).Mul(Log1pRatio(x.Number(shift), x)).Plus(-shift).Add(remainder(x))
}

func logGammaOfNumber(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// LogGammaOfPositive returns log Γ(x) for x ≥ 0. Near its two roots the absolute error is below 1e-14.
func LogGammaOfPositive(x *node) *node {
	if x.IsConstant() {
		return LogGamma(x)
	}
	return shiftedStirling(x)
}

func shiftedStirling(x *node) *node {
	z := x.Plus(shift)
	return x.Plus(0.5).Mul(z.Log()).Sub(z).Add(HalfLogTwoPi(x)).Add(remainder(x)).Sub(x.Log())
}

// LogGamma returns log |Γ(x)|.
func LogGamma(x *node) *node {
	if values, ok := plainNumbers(x); ok {
		results := make([]float64, len(values[0]))
		for i, value := range values[0] {
			results[i] = logGammaOfNumber(value)
		}
		return literal(x.Graph(), results).Repeat(x.Len)
	}
	return reflect(x, shiftedStirling, func(mirrored, angle *node) *node {
		return x.Graph().Pi().Div(Sin(angle)).Abs().Log().Sub(mirrored)
	})
}

func gamma(x *node) *node {
	return reflect(x, func(x *node) *node { return LogGammaOfPositive(x).Exp() }, func(mirrored, angle *node) *node {
		return x.Graph().Pi().Div(Sin(angle)).Div(mirrored)
	})
}

// LogRising returns log Γ(x + k) − log Γ(x), for x > 0 and k ≥ 0. It keeps its
// digits however small k is beside x.
func LogRising(x, k *node) *node { return onDistinct(x, k, logRising) }

var logRising = folding(func(x, k *node) *node {
	z := x.Plus(shift)
	end := z.Add(k)
	v, w := z.Inverse(), end.Inverse()
	share := k.Mul(w)
	growth := x.Number(0) // of the product in the remainder, less 1
	for j := 1.0; j < shift; j++ {
		growth = share.Mul(x.Number(j).Div(x.Plus(shift - j))).Mul(growth.Plus(1)).Add(growth)
	}
	slope := chord(stirling, v.Square(), w.Square()).Mul(v.Add(w)).Mul(w).Add(polynomial(stirling, v.Square()))
	fall := slope.Mul(v).Mul(share).Add(opaque(growth).Log1p()) // R(x) − R(x + k)
	return x.Plus(0.5).Mul(Log1pRatio(k, z)).Add(k.Mul(end.Log().Plus(-1))).Sub(Log1pRatio(k, x)).Sub(fall)
})

// LogBeta returns log B(a, b) for a, b ≥ 0, accurately also where one is huge.
func LogBeta(a, b *node) *node { return logBeta(a, b) }

var logBeta = folding(func(a, b *node) *node {
	part := func(x, other *node) *node {
		return remainder(x).Sub(x.Log()).Sub(x.Plus(0.5).Mul(Log1pRatio(other, x.Plus(shift))))
	}
	sum := a.Add(b)
	whole := sum.Plus(shift).Log().Times(0.5).Add(sum.Log()).Sub(remainder(sum))
	return part(a, b).Add(part(b, a)).Add(whole).Add(HalfLogTwoPi(a).Plus(-shift))
})
