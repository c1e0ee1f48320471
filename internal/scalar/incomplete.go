package scalar

import "math"

// The gamma and beta laws are log-concave in log x and logit x. Each tail is a
// power series out to a fixed cut near its end, and a quadrature from there.
// The tail that points away from the mode is computed, and the other is its complement.

var incompletes = []*Function{
	binary("gamma_p", func(a, x *node) *node { return nanIfNegative(LogGammaTails(a, x).Lower.Exp(), a, x) }),
	binary("gamma_q", func(a, x *node) *node { return nanIfNegative(LogGammaTails(a, x).Upper.Exp(), a, x) }),
	ternary("inc_beta", func(a, b, x *node) *node {
		return nanIfNegative(LogBetaTails(a, b, x, Complement(x)).Lower.Exp(), a, b, x, Complement(x))
	}),
}

// Tails are the logarithms of the probabilities below and above a point.
type Tails struct{ Lower, Upper *node }

// Swapped returns the tails of the mirror image.
func (t Tails) Swapped() Tails { return Tails{t.Upper, t.Lower} }

// Where returns t where the condition is positive, and otherwise elsewhere.
func (t Tails) Where(condition *node, otherwise Tails) Tails {
	return Tails{Where(condition, t.Lower, otherwise.Lower), Where(condition, t.Upper, otherwise.Upper)}
}

// Above returns t where the condition is positive. Elsewhere the point is below all the mass.
func (t Tails) Above(condition *node) Tails {
	edge := func(x float64) *node { return condition.IfDefined(condition.Number(x), condition.Number(math.NaN())) }
	return t.Where(condition, Tails{edge(math.Inf(-1)), edge(0)})
}

// Below returns t where the condition is positive. Elsewhere the point is above all the mass.
func (t Tails) Below(condition *node) Tails { return t.Swapped().Above(condition).Swapped() }

// FromTail completes a tail: the upper one where side is positive, and the lower one elsewhere.
func FromTail(side, logTail *node) Tails {
	t := Tails{Log1mExp(logTail), logTail}
	return t.Where(side, t.Swapped())
}

func tailsOf(nodes []*node) Tails { return Tails{nodes[0], nodes[1]} }

// LogGammaTails returns the logarithms of the regularised incomplete gamma functions, for a > 0.
func LogGammaTails(a, x *node) Tails {
	return tailsOf(gammaTails.Apply(a, x)).Below(x.Inverse()).Below(BelowInfinity(x)).Above(x)
}

var gammaTails = NewRoutine(2, func(arguments []*node) []*node {
	a, x := arguments[0], arguments[1]
	logX, d := x.Log(), x.Div(a).Log()
	side := d.Add(a.Log().Smaller(a.Number(0))) // past both the mode and the cut, which is at x = 1
	logDensity := a.Log().Times(0.5).Sub(HalfLogTwoPi(a)).Sub(stirlingError(a)).Sub(d.Plus(-1).Select(x.Sub(a), a.Mul(d.Expm1())).Sub(a.Mul(d)))

	body := slope{
		fall:      func(s *node) *node { return x.Mul(s.Expm1()).Sub(a.Mul(s)) },
		steepness: func(s *node) *node { return x.Mul(s.Exp()).Sub(a) },
		curvature: x,
	}.logIntegral(side, side.Select(x.Number(Negligible), logX)).Add(logDensity)

	logCut := logX.Select(x.Number(0), logX)
	cut := logCut.Exp()
	end := a.Mul(logCut).Add(logEndSeries(a, x.Number(0), cut)).Sub(LogRising(a.Number(1), a))
	t := FromTail(side, side.Select(body, logX.Select(body.LogAddExp(end), end)))
	return []*node{t.Lower, t.Upper}
})

// LogBetaTails returns the logarithms of the regularised incomplete beta function
// and of its complement at x/(x + y), for a, b > 0.
func LogBetaTails(a, b, x, y *node) Tails {
	return tailsOf(betaTails.Apply(a, b, x, y)).Above(x).Below(y)
}

var betaTails = NewRoutine(4, func(arguments []*node) []*node {
	a, b := arguments[0], arguments[1]
	d := arguments[2].Mul(b).Div(arguments[3].Mul(a)).Log()
	mirrored := a.Sub(b)
	side, logTail := orderedBetaTail(mirrored.Select(b, a), mirrored.Select(a, b), mirrored.Select(d.Neg(), d))
	t := FromTail(side, logTail)
	t = t.Swapped().Where(mirrored, t)
	return []*node{t.Lower, t.Upper}
})

// orderedBetaTail takes a ≤ b, and the distance d of logit x from the mode.
func orderedBetaTail(a, b, d *node) (side, logTail *node) {
	sum, logOdds := a.Add(b), a.Log().Sub(b.Log())
	v := d.Add(logOdds)
	lowCut, highCut := b.Plus(7).Log().Neg(), a.Plus(7).Log() // at x = 1/(b + 8) and 1 − x = 1/(a + 8)
	side = d.Add(logOdds.Sub(lowCut).Smaller(a.Number(0)))
	room := side.Select(highCut.Sub(v), v.Sub(lowCut))

	logTilt := func(p, s *node) *node { return opaque(p.Mul(s.Expm1())).Log1p() } // log(1 − p + p·eˢ)
	rise := d.Plus(-1).Select(v.Softplus().Sub(logOdds.Softplus()), logTilt(a.Div(sum), d))
	logPeak := a.Log().Sub(logOdds.Softplus()).Times(0.5).Sub(HalfLogTwoPi(a)).Add(stirlingError(sum)).Sub(stirlingError(a)).Sub(stirlingError(b))
	x := v.Logistic()
	body := slope{
		fall:      func(s *node) *node { return sum.Mul(logTilt(x, s)).Sub(a.Mul(s)) },
		steepness: func(s *node) *node { return sum.Mul(v.Add(s).Logistic()).Sub(a) },
		curvature: sum.Mul(x).Mul(v.Neg().Logistic()),
	}.logIntegral(side, room).Add(logPeak).Sub(sum.Mul(rise).Sub(a.Mul(d)))

	near, far := side.Select(b, a), side.Select(a, b)
	logCut := LogLogistic(room.Select(side.Select(highCut.Neg(), lowCut), side.Select(v.Neg(), v)))
	cut := logCut.Exp()
	logScale := LogRising(b, a).Sub(LogRising(a.Number(1), a)).Add(side.Select(logOdds, a.Number(0))) // −log(near·B(a, b))
	end := near.Mul(logCut).Add(logEndSeries(near, cut, far.Mul(cut))).Add(logScale)
	return side, room.Select(body.LogAddExp(end), end)
}

// logEndSeries returns log(1 + a·Σ cₙ/(a + n)), with cₙ = cₙ₋₁·(x − y/n), for x ≤ 1/8 and y ≤ 1.
func logEndSeries(a, x, y *node) *node {
	sum := a.Number(0)
	for n := int64(16); n > 0; n-- {
		sum = sum.Add(a.Div(a.Plus(float64(n)))).Mul(x.Sub(y.Mul(fraction(a, 1, n))))
	}
	return opaque(sum).Log1p()
}

// A slope is the logarithm of a density, seen from a point on one side of its mode.
type slope struct {
	fall, steepness func(s *node) *node // the convex fall over a step s, and its derivative
	curvature       *node               // at s = 0
}

// logIntegral integrates exp(−fall) away from the mode, which is upwards where side is positive, over a distance of room.
func (f slope) logIntegral(side, room *node) *node {
	direction := side.Select(side.Number(1), side.Number(-1))
	// Where is the integrand spent? A parabola tells, if that is near. Otherwise Newton's
	// method starts from it, and ends beyond the root. The absolute values keep it tame where there is no room.
	start := f.steepness(side.Number(0)).Abs()
	parabola := opaque(side.Number(2 * Negligible).Div(start.Add(start.Square().Add(f.curvature.Times(2 * Negligible)).Sqrt())))
	reach := parabola.Log1p()
	for range 3 {
		s := reach.Mul(direction)
		reach = opaque(reach.Sub(f.fall(s).Plus(-Negligible).Div(f.steepness(s)).Mul(direction))).Abs().Smaller(room.Abs())
	}
	reach = parabola.Plus(-0.125).Select(reach, parabola.Times(1.03125).Smaller(room.Abs()))
	return LogMean(func(s *node) *node { return f.fall(s).Neg().Exp() }, reach.Mul(direction)).Add(reach.Log())
}
