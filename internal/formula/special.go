package formula

import (
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/fluidlim/fluidlim/internal/graph"
)

// Each function here is built from the graph's operations, so its derivative,
// its increments and its far tails are derived like any other formula's.

func sin(x *node) *node      { return graph.Apply(graph.Sin, x) }
func cos(x *node) *node      { return graph.Apply(graph.Cos, x) }
func atan(x *node) *node     { return graph.Apply(graph.Atan, x) }
func log1m(x *node) *node    { return x.Neg().Log1p() }
func log1mExp(x *node) *node { return x.Plus(0.7).Select(x.Expm1().Neg().Log(), log1m(x.Exp())) }

// fmax and fmin pass over a NaN on either side.
func fmax(x, y *node) *node { return y.IfDefined(x.Larger(y), x) }
func fmin(x, y *node) *node { return x.IfDefined(x.Smaller(y), y) }

func asin(x *node) *node { return atan(x.Div(x.Square().Neg().Plus(1).Sqrt().Plus(1))).Times(2) }

// magnitude is |x| with slope −1 at 0, which suits a Select on x around it.
func magnitude(x *node) *node { return x.Select(x, x.Neg()) }

// odd extends f from the positive numbers.
func odd(x *node, f func(*node) *node) *node {
	y := f(magnitude(x))
	return x.Select(y, y.Neg())
}

func tanh(x *node) *node {
	excess := x.Times(2).Expm1()
	return x.Abs().Plus(-1).Select(x.Times(2).Logistic().Times(2).Plus(-1), excess.Div(excess.Plus(2)))
}

func asinhOfPositive(x *node) *node {
	return x.Add(x.Square().Div(x.Square().Plus(1).Sqrt().Plus(1))).Log1p()
}

// stirling holds B₂ₖ/(2k(2k − 1)), the coefficients of Stirling's series.
var stirling = [][2]int64{{1, 12}, {-1, 360}, {1, 1260}, {-1, 1680}, {1, 1188}, {-691, 360360}, {1, 156}}

// logGammaOfPositive uses Γ(x) = Γ(x + 8)/(x(x + 1)…(x + 7)). Its absolute error is near 1e-14.
func logGammaOfPositive(x *node) *node {
	const shift = 8
	rising := x
	for k := 1.0; k < shift; k++ {
		rising = rising.Mul(x.Plus(k))
	}
	z, series := x.Plus(shift), x.Number(0)
	for _, c := range slices.Backward(stirling) {
		series = series.Mul(z.Inverse().Square()).Add(x.Graph().Exact(big.NewRat(c[0], c[1])))
	}
	halfLogTwoPi := x.Graph().Pi().Times(2).Log().Times(0.5)
	return z.Plus(-0.5).Mul(z.Log()).Sub(z).Add(halfLogTwoPi).Add(series.Mul(z.Inverse())).Sub(rising.Log())
}

// reflected returns log Γ of x or 1 − x, whichever is positive, and Γ(x)·Γ(1 − x).
func reflected(x *node) (logValue, product *node) {
	pi := x.Graph().Pi()
	return logGammaOfPositive(x.Select(x, x.Neg().Plus(1))), pi.Div(sin(pi.Mul(x)))
}

func logGamma(x *node) *node {
	logValue, product := reflected(x)
	return x.Select(logValue, product.Abs().Log().Sub(logValue))
}

func gamma(x *node) *node {
	logValue, product := reflected(x)
	return x.Select(logValue.Exp(), product.Mul(logValue.Neg().Exp()))
}

// erfcSeries is the Chebyshev series of erfc(x)·exp(x²)/t in 2t − 1, for t = 3/(3 + x) and x ≥ 0.
var erfcSeries = sync.OnceValue(func() []float64 {
	const terms = 26
	series := make([]float64, terms)
	for j := range terms {
		angle := math.Pi * (float64(j) + 0.5) / terms
		t := (1 + math.Cos(angle)) / 2
		x := 3/t - 3
		scaled := math.Erfc(x) * math.Exp(x*x)
		if x > 2 { // Laplace's continued fraction
			fraction := x
			for k := 200.0; k > 0; k-- {
				fraction = x + k/2/fraction
			}
			scaled = 1 / (math.SqrtPi * fraction)
		}
		for k := range series {
			series[k] += 2 * scaled / t * math.Cos(float64(k)*angle) / terms
		}
	}
	return series
})

// erfc has a relative error near 1e-14.
func erfc(x *node) *node {
	t := x.Number(3).Div(magnitude(x).Plus(3))
	twice := t.Times(4).Plus(-2)
	var next, afterNext, current *node = x.Number(0), nil, x.Number(0) // Clenshaw's recurrence
	for _, c := range slices.Backward(erfcSeries()) {
		next, afterNext = current, next
		current = twice.Mul(next).Sub(afterNext).Plus(c)
	}
	tail := current.Sub(afterNext).Times(0.5).Mul(t).Mul(x.Square().Neg().Exp())
	return x.Select(tail, tail.Neg().Plus(2))
}
