package law

import (
	"github.com/fluidlim/fluidlim/internal/scalar"
)

var bounded = []*Law{
	beta("beta", func(p []*node) (a, b *node) { return p[0], p[1] }, shape, Argument{"beta", Positive}),
	beta("beta_proportion", func(p []*node) (a, b *node) {
		return p[0].Mul(p[1]), scalar.Complement(p[0]).Mul(p[1])
	}, Argument{"mu", OpenProbability}, Argument{"kappa", Positive}),
	{
		Name: "uniform", Outcome: Real, Parameters: []Argument{{"alpha", Real}, {"beta", Real}},
		LogDensity: func(y *node, p []*node) *node {
			width := difference(p[1], p[0])
			return unless(difference(p[0], y), unless(difference(y, p[1]), within(width, width.Log().Neg())))
		},
		tails:    func(y *node, p []*node) tails { return inProportion(difference(y, p[0]), difference(p[1], y)) },
		Quantile: func(u *node, p []*node) *node { return difference(p[1], p[0]).Mul(u).Add(p[0]) },
	},
}

// inProportion shares the mass between two lengths.
func inProportion(below, above *node) tails {
	return tails{Lower: scalar.Log1pRatio(above, below).Neg(), Upper: scalar.Log1pRatio(below, above).Neg()}.Above(below).Below(above)
}

// beta is a beta law, whose shapes follow from the parameters.
func beta(name string, shapes func(p []*node) (a, b *node), parameters ...Argument) *Law {
	numbers := onNumbers(len(parameters), shapes)
	return &Law{
		Name: name, Outcome: Probability, Parameters: parameters,
		LogDensity: func(y *node, p []*node) *node {
			a, b := shapes(p)
			return total(scalar.MultiplyLog(a.Plus(-1), y), scalar.MultiplyLog1m(b.Plus(-1), y), scalar.LogBeta(a, b).Neg())
		},
		tails: func(y *node, p []*node) tails {
			a, b := shapes(p)
			return scalar.LogBetaTails(a, b, y, scalar.Complement(y))
		},
		QuantileOnData: func(u float64, p []float64) float64 {
			a, b := numbers(p)
			return betaQuantile(a, b, u)
		},
	}
}
