package law

import (
	"github.com/fluidlim/fluidlim/internal/scalar"
)

var (
	shape   = Argument{"alpha", Positive}
	rate    = Argument{"beta", Positive}
	freedom = Argument{"nu", Positive}
)

var gammas = []*Law{
	gamma("gamma", func(p []*node) (a, b *node) { return p[0], p[1] }, shape, rate),
	gamma("chi_square", chiSquare, freedom),
	inverseGamma("inv_gamma", func(p []*node) (a, b *node) { return p[0], p[1] }, shape, rate),
	inverseGamma("inv_chi_square", chiSquare, freedom),
	inverseGamma("scaled_inv_chi_square", func(p []*node) (a, b *node) {
		return p[0].Times(0.5), p[0].Times(0.5).Mul(p[1].Square())
	}, freedom, scale),
}

func chiSquare(p []*node) (a, b *node) { return p[0].Times(0.5), p[0].Number(0.5) }

// gamma is a gamma law, whose shape and rate follow from the parameters.
func gamma(name string, shapeAndRate func(p []*node) (a, b *node), parameters ...Argument) *Law {
	numbers := onNumbers(len(parameters), shapeAndRate)
	return &Law{
		Name: name, Outcome: NonNegative, Parameters: parameters,
		LogDensity: func(y *node, p []*node) *node {
			a, b := shapeAndRate(p)
			return total(a.Mul(b.Log()), scalar.LogGammaOfPositive(a).Neg(), scalar.MultiplyLog(a.Plus(-1), y), b.Mul(y).Neg())
		},
		tails: func(y *node, p []*node) tails {
			a, b := shapeAndRate(p)
			return scalar.LogGammaTails(a, b.Mul(y))
		},
		QuantileOnData: func(u float64, p []float64) float64 {
			a, b := numbers(p)
			return gammaQuantile(a, u, 1-u) / b
		},
	}
}

// inverseGamma is the law of the inverse of a [gamma] variable.
func inverseGamma(name string, shapeAndRate func(p []*node) (a, b *node), parameters ...Argument) *Law {
	numbers := onNumbers(len(parameters), shapeAndRate)
	return &Law{
		Name: name, Outcome: NonNegative, Parameters: parameters,
		LogDensity: func(y *node, p []*node) *node {
			a, b := shapeAndRate(p)
			return within(y, total(a.Mul(b.Log()), scalar.LogGammaOfPositive(a).Neg(), a.Plus(1).Mul(y.Log()).Neg(), b.Mul(y.Inverse()).Neg()))
		},
		tails: func(y *node, p []*node) tails {
			a, b := shapeAndRate(p)
			return scalar.LogGammaTails(a, b.Div(y)).Swapped()
		},
		QuantileOnData: func(u float64, p []float64) float64 {
			a, b := numbers(p)
			return b / gammaQuantile(a, 1-u, u)
		},
	}
}
