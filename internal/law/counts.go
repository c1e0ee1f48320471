package law

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/scalar"
)

var precision = Argument{"phi", Positive}

// These are the discrete laws of unbounded support.
var counts = []*Law{
	{
		Name: "poisson", Outcome: Count, Parameters: []Argument{{"lambda", NonNegative}},
		LogDensity: func(y *node, p []*node) *node {
			return total(scalar.MultiplyLog(y, p[0]), p[0].Neg(), logFactorial(y).Neg())
		},
		tails:          func(y *node, p []*node) tails { return poissonTails(y, p[0]) },
		QuantileOnData: func(u float64, p []float64) float64 { return poissonQuantile(u, p[0]) },
	},
	{
		Name: "poisson_log", Outcome: Count, Parameters: []Argument{{"alpha", Real}},
		LogDensity: func(y *node, p []*node) *node {
			return total(timesLog(y, p[0]), p[0].Exp().Neg(), logFactorial(y).Neg())
		},
		tails:          func(y *node, p []*node) tails { return poissonTails(y, p[0].Exp()) },
		QuantileOnData: func(u float64, p []float64) float64 { return poissonQuantile(u, math.Exp(p[0])) },
	},
	negativeBinomial("neg_binomial", func(p []*node) (size, logOdds *node) { return p[0], p[1].Log().Neg() }, shape, rate),
	negativeBinomial("neg_binomial_2", func(p []*node) (size, logOdds *node) {
		return p[1], p[0].Log().Sub(p[1].Log())
	}, Argument{"mu", Positive}, precision),
	negativeBinomial("neg_binomial_2_log", func(p []*node) (size, logOdds *node) {
		return p[1], p[0].Sub(p[1].Log())
	}, Argument{"eta", Real}, precision),
	{
		Name: "beta_neg_binomial", Outcome: Count, Parameters: []Argument{{"r", Positive}, shape, {"beta", Positive}},
		LogDensity:     logBetaNegativeBinomial,
		QuantileOnData: bySummation(3, logBetaNegativeBinomial, func([]float64) (low, high float64) { return 0, largestCount }),
	},
	{
		Name: "yule_simon", Outcome: PositiveCount, Parameters: []Argument{shape},
		LogDensity:     func(y *node, p []*node) *node { return total(p[0].Log(), scalar.LogBeta(y, p[0].Plus(1))) },
		tails:          yuleSimonTails,
		QuantileOnData: func(u float64, p []float64) float64 { return yuleSimonInverse.count(u, largestCount, p[0]) },
	},
}

// largestCount stands for the end of a heavy tail.
const largestCount = 1e300

var yuleSimonInverse = inverseOf(1, func(y *node, p []*node) tails { return yuleSimonTails(y, p).Above(y) })

func logBetaNegativeBinomial(y *node, p []*node) *node {
	a, small, large := p[1], p[0].Smaller(p[2]), p[0].Larger(p[2]) // the law is symmetric in r and β
	return total(scalar.LogMultichoose(p[0], y), scalar.LogMultichoose(p[2], y), scalar.LogMultichoose(a.Add(p[0]).Add(p[2]), y).Neg(),
		scalar.LogRising(a, small), scalar.LogRising(a.Add(large), small).Neg())
}

// yuleSimonTails has P(Y > y) = Γ(1 + y)·Γ(1 + α)/Γ(1 + y + α).
func yuleSimonTails(y *node, p []*node) tails {
	small, large := y.Smaller(p[0]), y.Larger(p[0])
	upper := scalar.LogRising(y.Number(1), small).Sub(scalar.LogRising(large.Plus(1), small))
	return tails{Lower: scalar.Log1mExp(upper), Upper: upper}
}

func logFactorial(y *node) *node { return scalar.LogGammaOfPositive(y.Plus(1)) }

// timesLog returns y·x, which is 0 where y is 0 even if the logarithm x is the constant −∞.
func timesLog(y, x *node) *node {
	if x.IsConstant() {
		return scalar.Where(y, y.Mul(x), y.Number(0))
	}
	return y.Mul(x)
}

func poissonTails(y, mean *node) tails {
	return scalar.LogGammaTails(y.Plus(1), mean).Swapped()
}

// negativeBinomial counts the events before a number, size, of others. Their log odds follow from the parameters.
func negativeBinomial(name string, sizeAndLogOdds func(p []*node) (size, logOdds *node), parameters ...Argument) *Law {
	numbers := onNumbers(len(parameters), sizeAndLogOdds)
	return &Law{
		Name: name, Outcome: Count, Parameters: parameters,
		LogDensity: func(y *node, p []*node) *node {
			size, x := sizeAndLogOdds(p)
			return total(scalar.LogMultichoose(size, y), size.Mul(x.Softplus()).Neg(), y.Mul(scalar.LogLogistic(x)))
		},
		tails: func(y *node, p []*node) tails {
			size, x := sizeAndLogOdds(p)
			return scalar.LogBetaTails(size, y.Plus(1), y.Number(1), x.Exp())
		},
		QuantileOnData: func(u float64, p []float64) float64 {
			size, x := numbers(p)
			return negativeBinomialQuantile(u, size, x)
		},
	}
}
