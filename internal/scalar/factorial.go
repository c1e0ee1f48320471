package scalar

import (
	"math"
	"math/big"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
)

var factorials = []*Function{
	binary("lchoose", func(n, k *node) *node {
		return nanIfNegative(LogChoose(n, k), n.Plus(1), k.Plus(1), n.Sub(k).Plus(1))
	}),
	dataOnly("choose").whole().onNumbers(choose),
	binary("log_rising_factorial", func(x, k *node) *node { return nanIfNegative(logGammaChange(x, k), x, x.Add(k)) }),
	binary("log_falling_factorial", func(x, k *node) *node {
		return nanIfNegative(logGammaChange(x.Plus(1), k.Neg()).Neg(), x, x.Sub(k).Plus(1))
	}),
	binary("rising_factorial", rising).onNumbers(func(x, n float64) float64 { return product(x, n, 1) }),
	binary("falling_factorial", func(x, n *node) *node {
		return rising(x.Sub(n.Plus(-1)), n)
	}).onNumbers(func(x, n float64) float64 { return product(x, n, -1) }),
	binary("lmgamma", logMultivariateGamma).onNumbers(func(k, x float64) float64 {
		sum := k * (k - 1) / 4 * math.Log(math.Pi)
		for j := 0.0; j < min(k, maxFactors); j++ {
			sum += logGammaOfNumber(x - j/2)
		}
		return nanUnless(k <= maxFactors, sum)
	}),
}

// maxFactors bounds the dimension of lmgamma. A rising factorial overflows long before.
const maxFactors = 1000

func nanUnless(condition bool, x float64) float64 {
	if condition {
		return x
	}
	return math.NaN()
}

// LogChoose returns the logarithm of the binomial coefficient, for −1 ≤ k ≤ n + 1.
func LogChoose(n, k *node) *node {
	value := logChoose(n, k)
	if value.IsConstant() { // the ends are exactly 0
		return Where(k.Mul(n.Sub(k)).Abs(), value, n.Number(0))
	}
	return value
}

var logChoose = folding(func(n, k *node) *node { return LogBeta(k.Plus(1), n.Sub(k).Plus(1)).Add(n.Log1p()).Neg() })

// LogMultichoose returns the logarithm of the binomial coefficient of x + k − 1 and k, for x > 0 and k ≥ 0.
func LogMultichoose(x, k *node) *node {
	return onDistinct(x, k, func(x, k *node) *node { return LogBeta(x, k.Plus(1)).Add(x.Add(k).Log()).Neg() })
}

func choose(n, k float64) float64 {
	switch least := min(k, n-k); {
	case !(n >= 0 && k >= 0) || least > 32: // the latter is past the range of an int
		return math.NaN()
	case least < 0:
		return 0
	}
	value, _ := new(big.Int).Binomial(int64(n), int64(k)).Float64()
	return asInt(value)
}

// logGammaChange is [LogRising] for k of either sign.
func logGammaChange(x, k *node) *node {
	if isNonNegative(k) && isNonZero(k) {
		return LogRising(x, k)
	}
	size := LogRising(k.Select(x, x.Add(k)), Magnitude(k))
	if k.IsConstant() {
		return k.Select(size, size.Neg())
	}
	return k.Select(size, k.Neg().Select(size.Neg(), k.Mul(digammaOfPositive(x)))) // LogRising has no slope at k = 0
}

// product multiplies n numbers from x on, a step apart.
func product(x, n, step float64) float64 {
	if -x*step == math.Trunc(-x*step) && 0 <= -x*step && -x*step < n {
		return 0
	}
	result := 1.0
	for j := 0.0; j < min(n, maxFactors); j++ {
		result *= x + j*step
	}
	return nanUnless(n >= 0, result)
}

// eachFactor combines f(j) over 0 ≤ j < n. It is NaN unless n is data, or a choice among data, up to [maxFactors].
func eachFactor(n, start *node, combine func(a, b *node) *node, f func(j float64) *node) *node {
	if !n.IsConstant() && n.Op == graph.Select {
		return n.Args[0].Select(eachFactor(n.Args[1], start, combine, f), eachFactor(n.Args[2], start, combine, f))
	}
	if !holds(n, func(x float64) bool { return x <= maxFactors }) {
		return n.Number(math.NaN()).Repeat(Length(n, start))
	}
	result, most := start.Repeat(Length(n, start)), slices.Max(Values(n))
	for j := 0.0; j < most; j++ {
		result = Where(n.Plus(-j), combine(result, f(j)), result)
	}
	return result
}

// rising returns x(x + 1)…(x + n − 1).
func rising(x, n *node) *node {
	return nanIfNegative(eachFactor(n, x.Number(1).Repeat(x.Len), (*node).Mul, x.Plus), n)
}

func logMultivariateGamma(k, x *node) *node {
	start := k.Mul(k.Plus(-1)).Times(0.25).Mul(x.Graph().Pi().Log()).Repeat(Length(k, x))
	return eachFactor(k, start, (*node).Add, func(j float64) *node { return LogGamma(x.Plus(-j / 2)) })
}
