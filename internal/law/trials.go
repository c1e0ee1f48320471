package law

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/scalar"
)

var (
	chance     = Argument{"theta", Probability}
	logOdds    = Argument{"alpha", Real}
	trialCount = Argument{"N", Count}
)

// These are the discrete laws of bounded support.
var trials = []*Law{
	{
		Name: "bernoulli", Outcome: Binary, Parameters: []Argument{chance},
		LogDensity: func(y *node, p []*node) *node { return logSequence(y, scalar.Complement(y), p[0]) },
		tails:      func(_ *node, p []*node) tails { return bernoulliTails(p[0]) },
		Quantile:   func(u *node, p []*node) *node { return bernoulliQuantile(u, p[0]) },
	},
	{
		Name: "bernoulli_logit", Outcome: Binary, Parameters: []Argument{logOdds},
		LogDensity: func(y *node, p []*node) *node { return y.Times(-2).Plus(1).Mul(p[0]).Softplus().Neg() },
		tails:      func(_ *node, p []*node) tails { return bernoulliTails(p[0].Logistic()) },
		Quantile:   func(u *node, p []*node) *node { return bernoulliQuantile(u, p[0].Logistic()) },
	},
	{
		Name: "binomial", Outcome: Count, Parameters: []Argument{trialCount, chance},
		LogDensity:     func(y *node, p []*node) *node { return ofTrials(y, p[0], logSequence(y, p[0].Sub(y), p[1])) },
		tails:          func(y *node, p []*node) tails { return binomialTails(y, p[0], p[1]) },
		QuantileOnData: func(u float64, p []float64) float64 { return binomialQuantile(u, p[0], p[1]) },
	},
	{
		Name: "binomial_logit", Outcome: Count, Parameters: []Argument{trialCount, logOdds},
		LogDensity: func(y *node, p []*node) *node {
			return ofTrials(y, p[0], y.Mul(scalar.LogLogistic(p[1])).Add(p[0].Sub(y).Mul(scalar.LogLogistic(p[1].Neg()))))
		},
		tails:          func(y *node, p []*node) tails { return binomialTails(y, p[0], p[1].Logistic()) },
		QuantileOnData: func(u float64, p []float64) float64 { return binomialQuantile(u, p[0], 1/(1+math.Exp(-p[1]))) },
	},
	{
		Name: "beta_binomial", Outcome: Integer, Parameters: []Argument{trialCount, shape, {"beta", Positive}},
		LogDensity:     logBetaBinomial,
		QuantileOnData: bySummation(3, logBetaBinomial, func(p []float64) (low, high float64) { return 0, p[0] }),
	},
	{
		Name: "hypergeometric", Outcome: Count, Parameters: []Argument{trialCount, {"a", Count}, {"b", Count}},
		LogDensity: logHypergeometric,
		QuantileOnData: bySummation(3, logHypergeometric, func(p []float64) (low, high float64) {
			return max(0, p[0]-p[2]), min(p[0], p[1])
		}),
	},
	{
		Name: "discrete_range", Outcome: Integer, Parameters: []Argument{{"l", Integer}, {"u", Integer}},
		LogDensity: func(y *node, p []*node) *node {
			return unless(p[0].Sub(y), unless(y.Sub(p[1]), p[1].Sub(p[0]).Log1p().Neg()))
		},
		tails:          func(y *node, p []*node) tails { return inProportion(y.Sub(p[0]).Plus(1), p[1].Sub(y)) },
		QuantileOnData: func(u float64, p []float64) float64 { return p[0] + math.Ceil(u*(p[1]-p[0]+1)) - 1 },
	},
}

func logBetaBinomial(y *node, p []*node) *node {
	n, a, b := p[0], p[1], p[2]
	ways := total(scalar.LogMultichoose(a, y), scalar.LogMultichoose(b, n.Sub(y)), scalar.LogMultichoose(a.Add(b), n).Neg())
	return unless(y.Neg(), unless(y.Sub(n), ways))
}

func logHypergeometric(y *node, p []*node) *node {
	n, a, b := p[0], p[1], p[2]
	return unless(y.Sub(n), ofTrials(y, a, ofTrials(n.Sub(y), b, scalar.LogChoose(a.Add(b), n).Neg())))
}

// logSequence is the log probability of one sequence of successes and failures.
func logSequence(successes, failures, chance *node) *node {
	return scalar.MultiplyLog(successes, chance).Add(scalar.MultiplyLog1m(failures, chance))
}

// ofTrials counts the sequences with y successes in n trials, each of the given log probability.
func ofTrials(y, n, logEach *node) *node {
	return unless(y.Sub(n), scalar.LogChoose(n, y).Add(logEach))
}

func bernoulliTails(chance *node) tails {
	return tails{Lower: scalar.Log1m(chance), Upper: chance.Log()}
}

func bernoulliQuantile(u, chance *node) *node {
	return chance.Sub(scalar.Complement(u)).Select(u.Number(1), u.Number(0))
}

func binomialTails(y, n, chance *node) tails {
	rest := n.Sub(y)
	return scalar.LogBetaTails(y.Plus(1), scalar.Where(rest, rest, y.Number(1)), chance, scalar.Complement(chance)).Swapped().Below(rest)
}
