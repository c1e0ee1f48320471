package law

import (
	"github.com/fluidlim/fluidlim/internal/scalar"
)

var skewed = []*Law{
	shifted(&Law{
		Name: "exp_mod_normal",
		LogDensity: func(z *node, p []*node) *node {
			return total(p[1].Log(), p[2].Log(), logDelayed(z, p[1].Mul(p[2])))
		},
		tails: func(z *node, p []*node) tails { return delayedTails(z, p[1].Mul(p[2])) },
		QuantileOnData: func(u float64, p []float64) float64 {
			k := p[1] * p[2]
			return delayedInverse.real(u, -40, 40+40/k, k)
		},
	}, 0, location, scale, Argument{"lambda", Positive}),
	shifted(&Law{
		Name: "skew_normal",
		LogDensity: func(z *node, p []*node) *node {
			return total(append(terms(scalar.LogNormalDensity(z)), logTwo(z), scalar.LogPhi(z.Mul(p[2])))...)
		},
		tails:          func(z *node, p []*node) tails { return scalar.LogSkewNormalTails(z, p[2]) },
		QuantileOnData: func(u float64, p []float64) float64 { return skewNormalInverse.real(u, -40, 40, p[2]) },
	}, 0, Argument{"xi", Real}, Argument{"omega", Positive}, Argument{"alpha", Real}),
	shifted(&Law{
		Name: "skew_double_exponential",
		LogDensity: func(z *node, p []*node) *node {
			return total(logTwo(z), p[2].Log(), scalar.Log1m(p[2]), checkLoss(z, p[2]).Neg())
		},
		tails: func(z *node, p []*node) tails {
			return scalar.FromTail(z, z.Select(scalar.Log1m(p[2]), p[2].Log()).Sub(checkLoss(z, p[2])))
		},
		Quantile: func(u *node, p []*node) *node {
			above := scalar.Log1m(p[2]).Sub(scalar.Log1m(u)).Div(p[2])
			return u.Sub(p[2]).Select(above, u.Div(p[2]).Log().Div(scalar.Complement(p[2]))).Times(0.5)
		},
	}, 0, location, scale, Argument{"tau", Probability}),
}

// checkLoss is twice the loss of quantile regression.
func checkLoss(z, tau *node) *node {
	return z.Mul(z.Select(tau.Times(2), scalar.Complement(tau).Times(-2)))
}

// logDelayed returns log P(Z ≤ z < Z + E) = k²/2 − kz + log Φ(z − k), for a standard normal Z and an exponential E of rate k.
func logDelayed(z, k *node) *node {
	w := z.Sub(k)
	return w.Select(k.Mul(k.Times(0.5).Sub(z)).Add(scalar.LogPhi(w)), scalar.LogNormalDensity(z).Add(scalar.LogMills(scalar.Magnitude(w))))
}

// delayedTails are those of Z + E. The lower one is Φ(z) times 1 − exp(share), and share must keep its digits as k → 0.
func delayedTails(z, k *node) tails {
	normal, delayed := scalar.LogNormalTails(z), logDelayed(z, k)
	middle := z.Sub(k.Times(0.5))
	m, s := middle.Square(), k.Square() // (Φ(z) − Φ(z − k))/Φ(z), by its series about the middle
	series := m.Plus(-6).Mul(m).Plus(3).Mul(s).Div(z.Number(80)).Add(m.Plus(-1)).Mul(s).Div(z.Number(24)).Plus(1)
	strip := scalar.LogNormalDensity(middle).Sub(normal.Lower).Add(k.Log()).Add(series.Log())
	slow := scalar.Log1mExp(strip).Sub(k.Mul(middle))
	share := z.Select(k.Plus(-1.0/128).Select(delayed.Sub(normal.Lower), slow), scalar.LogMillsChange(scalar.Magnitude(z), k))
	lower, upper := normal.Lower.Add(scalar.Log1mExp(share)), normal.Upper.LogAddExp(delayed)
	return scalar.FromTail(lower.Sub(upper), lower.Smaller(upper))
}

var (
	delayedInverse    = inverseOf(1, func(z *node, p []*node) tails { return delayedTails(z, p[0]) })
	skewNormalInverse = inverseOf(1, func(z *node, p []*node) tails { return scalar.LogSkewNormalTails(z, p[0]) })
)
