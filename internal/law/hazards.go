package law

import (
	"github.com/fluidlim/fluidlim/internal/scalar"
)

// These are the laws of lifetimes and sizes that have a closed form.
var hazards = []*Law{
	{
		Name: "exponential", Outcome: NonNegative, Parameters: []Argument{rate},
		LogDensity: func(y *node, p []*node) *node { return total(p[0].Log(), p[0].Mul(y).Neg()) },
		tails:      func(y *node, p []*node) tails { return fromHazard(p[0].Mul(y)) },
		Quantile:   func(u *node, p []*node) *node { return hazardOf(u).Div(p[0]) },
	},
	{
		Name: "weibull", Outcome: NonNegative, Parameters: []Argument{shape, scale},
		LogDensity: func(y *node, p []*node) *node {
			hazard := scalar.Where(y, logPower(y, p[1], p[0]).Exp(), y.Number(0))
			return total(p[0].Log(), p[0].Mul(p[1].Log()).Neg(), scalar.MultiplyLog(p[0].Plus(-1), y), hazard.Neg())
		},
		tails:    func(y *node, p []*node) tails { return fromLogHazard(logPower(y, p[1], p[0])) },
		Quantile: func(u *node, p []*node) *node { return hazardOf(u).Log().Div(p[0]).Exp().Mul(p[1]) },
	},
	{
		Name: "frechet", Outcome: Positive, Parameters: []Argument{shape, scale},
		LogDensity: func(y *node, p []*node) *node {
			w := logPower(y, p[1], p[0]).Neg()
			return total(p[0].Log(), y.Log().Neg(), w, w.Exp().Neg())
		},
		tails:    func(y *node, p []*node) tails { return fromLogHazard(logPower(y, p[1], p[0]).Neg()).Swapped() },
		Quantile: func(u *node, p []*node) *node { return u.Log().Neg().Log().Div(p[0]).Neg().Exp().Mul(p[1]) },
	},
	{
		Name: "rayleigh", Outcome: Positive, Parameters: []Argument{scale},
		LogDensity: func(y *node, p []*node) *node {
			return total(y.Log(), p[0].Log().Times(-2), over(y, p[0]).Square().Times(-0.5))
		},
		tails:    func(y *node, p []*node) tails { return fromHazard(over(y, p[0]).Square().Times(0.5)) },
		Quantile: func(u *node, p []*node) *node { return hazardOf(u).Times(2).Sqrt().Mul(p[0]) },
	},
	{
		Name: "lognormal", Outcome: NonNegative, Parameters: []Argument{location, scale},
		LogDensity: func(y *node, p []*node) *node {
			z := over(y.Log().Sub(p[0]), p[1])
			return within(y, total(append(terms(scalar.LogNormalDensity(z)), p[1].Log().Neg(), y.Log().Neg())...))
		},
		tails:      func(y *node, p []*node) tails { return scalar.LogNormalTails(over(y.Log().Sub(p[0]), p[1])) },
		FromNormal: func(z *node, p []*node) *node { return z.Mul(p[1]).Add(p[0]).Exp() },
	},
	{
		Name: "loglogistic", Outcome: Positive, Parameters: []Argument{{"alpha", Positive}, {"beta", Positive}},
		LogDensity: func(y *node, p []*node) *node {
			return total(p[1].Log(), y.Log().Neg(), logLogisticDensity(logPower(y, p[0], p[1])))
		},
		tails:    func(y *node, p []*node) tails { return logisticTails(logPower(y, p[0], p[1])) },
		Quantile: func(u *node, p []*node) *node { return scalar.Logit(u).Div(p[1]).Exp().Mul(p[0]) },
	},
	{
		Name: "pareto", Outcome: Real, Parameters: []Argument{{"y_min", Positive}, shape},
		LogDensity: func(y *node, p []*node) *node {
			return unless(difference(p[0], y), total(p[1].Log(), y.Log().Neg(), logPower(y, p[0], p[1]).Neg()))
		},
		tails: func(y *node, p []*node) tails {
			excess := difference(y, p[0])
			return fromHazard(scalar.Log1pRatio(excess, p[0]).Mul(p[1])).Above(excess)
		},
		Quantile: func(u *node, p []*node) *node { return hazardOf(u).Div(p[1]).Exp().Mul(p[0]) },
	},
	{
		Name: "pareto_type_2", Outcome: Real, Parameters: []Argument{location, {"lambda", Positive}, shape},
		LogDensity: func(y *node, p []*node) *node {
			excess := difference(y, p[0])
			return unless(excess.Neg(), total(p[2].Log(), p[1].Log().Neg(), scalar.Log1pRatio(excess, p[1]).Mul(p[2].Plus(1)).Neg()))
		},
		tails: func(y *node, p []*node) tails {
			excess := difference(y, p[0])
			return fromHazard(scalar.Log1pRatio(excess, p[1]).Mul(p[2])).Above(excess)
		},
		Quantile: func(u *node, p []*node) *node { return hazardOf(u).Div(p[2]).Expm1().Mul(p[1]).Add(p[0]) },
	},
}

// logPower returns log((y/scale)^power).
func logPower(y, scale, power *node) *node { return y.Log().Sub(scale.Log()).Mul(power) }

// hazardOf is the cumulative hazard at the quantile u.
func hazardOf(u *node) *node { return scalar.Log1m(u).Neg() }

func fromHazard(hazard *node) tails { return hazardTails(hazard, hazard.Log()) }

func fromLogHazard(logHazard *node) tails { return hazardTails(logHazard.Exp(), logHazard) }

// hazardTails are those of P(Y > y) = exp(−hazard). The lower one needs only the logarithm of a hazard that underflows.
func hazardTails(hazard, logHazard *node) tails {
	return tails{Lower: logHazard.Plus(40).Select(scalar.Log1mExp(hazard.Neg()), logHazard), Upper: hazard.Neg()}
}
