package scalar

// polygammaShift is larger than that of log Γ, since each derivative of Stirling's series loses a digit.
const polygammaShift = 10

// stirlingDerivative returns the derivative of that order of Stirling's series at z, times z^(order + 1).
func stirlingDerivative(order int, z *node) *node {
	series := make([]float64, len(stirling))
	for k, c := range stirling {
		for j := range order {
			c *= -float64(2*k + 1 + j)
		}
		series[k] = c
	}
	return polynomial(series, z.Inverse().Square())
}

func digammaOfPositive(x *node) *node {
	z := x.Plus(polygammaShift)
	w := z.Inverse()
	sum := stirlingDerivative(1, z).Mul(w).Plus(-0.5).Mul(w)
	for j := range polygammaShift {
		sum = sum.Sub(x.Plus(float64(j)).Inverse())
	}
	return sum.Add(z.Log())
}

func trigammaOfPositive(x *node) *node {
	z := x.Plus(polygammaShift)
	w := z.Inverse()
	sum := stirlingDerivative(2, z).Mul(w).Plus(0.5).Mul(w).Plus(1).Mul(w)
	for j := range polygammaShift {
		sum = sum.Add(x.Plus(float64(j)).Inverse().Square())
	}
	return sum
}

// reflect extends f from the positive numbers. The rule gives f(x) from f(1 − x) and πx.
func reflect(x *node, f func(x *node) *node, rule func(mirrored, angle *node) *node) *node {
	if isNonNegative(x) {
		return f(x)
	}
	value := f(x.Select(x, oneMinus(x)))
	return x.Select(value, rule(value, x.Graph().Pi().Mul(x)))
}

func digamma(x *node) *node {
	return reflect(x, digammaOfPositive, func(mirrored, angle *node) *node {
		return mirrored.Sub(x.Graph().Pi().Div(Tan(angle)))
	})
}

func trigamma(x *node) *node {
	return reflect(x, trigammaOfPositive, func(mirrored, angle *node) *node {
		return x.Graph().Pi().Div(Sin(angle)).Square().Sub(mirrored)
	})
}
