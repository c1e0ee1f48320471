package scalar

// Owen's function is T(h, a) = ∫ exp(−h²(1 + x²)/2)/(1 + x²) dx/2π from 0 to a.

// logOwenPart returns log ∫ exp(−h²x²/2)/(1 + x²) dx/√(2π) from start over a width of at most 1 + 4·start. That is a part of T/φ(h).
func logOwenPart(h, start, width *node) *node {
	half, base := h.Square().Times(-0.5), start.Square().Plus(1)
	mean := LogMean(func(s *node) *node {
		growth := start.Times(2).Add(s).Mul(s) // of x²
		return growth.Mul(half).Exp().Div(growth.Div(base).Plus(1))
	}, width)
	return mean.Add(half.Mul(start.Square())).Sub(base.Log()).Sub(HalfLogTwoPi(h))
}

// owenReach is the width from start over which the integrand is spent.
func owenReach(h, start *node) *node {
	lead := h.Mul(start)
	return h.Number(2 * Negligible).Div(lead.Square().Plus(2 * Negligible).Sqrt().Add(lead).Mul(h))
}

// narrowOwen returns T(h, a) for 0 ≤ a ≤ 1 and T(ah, 1/a) for a > 1, and h ≥ 0.
func narrowOwen(h, a *node) *node {
	wide := a.Plus(-1)
	h, a = wide.Select(h.Mul(a), h), wide.Select(a.Inverse(), a)
	width := h.Plus(-1).Select(owenReach(h, h.Number(0)).Smaller(a), a)
	return logOwenPart(h, h.Number(0), width).Add(LogNormalDensity(h)).Exp().Mul(width)
}

func normalTail(h *node) *node { return LogMills(h).Add(LogNormalDensity(h)).Exp() }

// centralMass returns P(|Z| < h).
func centralMass(h *node) *node { return Erf(h.Div(h.Number(2).Sqrt())) }

func owensT(h, a *node) *node {
	h = Magnitude(h)
	return odd(a, func(a *node) *node {
		narrow := narrowOwen(h, a)
		return a.Plus(-1).Select(normalTail(h).Add(normalTail(h.Mul(a)).Mul(centralMass(h))).Times(0.5).Sub(narrow), narrow)
	})
}

// LogSkewNormalTails returns the logarithms of Φ(z) − 2T(z, α) and of its complement.
func LogSkewNormalTails(z, alpha *node) Tails { return tailsOf(skewNormalTails.Apply(z, alpha)) }

var skewNormalTails = NewRoutine(2, func(x []*node) []*node {
	z, alpha := x[0], x[1]
	h, a := Magnitude(z), Magnitude(alpha)

	// The tail beyond h is thin on one side, Φ(−h) − 2T(h, a), and thick on the other. Both are divided by φ(h).
	twice, width := narrowOwen(h, a).Times(2), owenReach(h, a)
	near := opaque(a.Plus(-1).Select(twice.Sub(normalTail(h.Mul(a)).Mul(centralMass(h))), normalTail(h).Sub(twice))).Log()
	logTwo := h.Number(2).Log()
	far := logOwenPart(h, a, width).Add(width.Log()).Add(logTwo)
	thin := h.Square().Mul(a.Square().Plus(1)).Plus(-4).Select(far, near.Sub(LogNormalDensity(h)))
	thick := LogDiffExp(LogMills(h).Add(logTwo), thin)

	above, below := alpha.Select(thick, thin), alpha.Select(thin, thick)
	outer, opposite := z.Select(above, below).Add(LogNormalDensity(h)), z.Select(below, above).Add(LogNormalDensity(h))
	inner := opaque(opposite.Exp().Add(centralMass(h))).Log()
	t := FromTail(z, outer).Where(outer.Add(logTwo).Neg(), FromTail(z, inner).Swapped())
	return []*node{t.Lower, t.Upper}
})
