package law

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/fluidlim/fluidlim/internal/scalar"
)

// onNumbers returns f for plain numbers.
func onNumbers(arity int, f func(p []*node) (a, b *node)) func(p []float64) (a, b float64) {
	routine := scalar.NewRoutine(arity, func(p []*node) []*node {
		a, b := f(p)
		return []*node{a, b}
	})
	return func(p []float64) (a, b float64) {
		routine.With(p, func(batch *scalar.Batch) {
			batch.Run()
			a, b = batch.Results[0][0], batch.Results[1][0]
		})
		return a, b
	}
}

var (
	gammaInverse = inverseOf(1, func(y *node, p []*node) tails { return scalar.LogGammaTails(p[0], y) })
	betaInverse  = inverseOf(2, func(y *node, p []*node) tails { return scalar.LogBetaTails(p[0], p[1], y, scalar.Complement(y)) })

	studentInverse          = inverseOf(1, studentTails)
	poissonInverse          = inverseOf(1, func(y *node, p []*node) tails { return poissonTails(y, p[0]) })
	binomialInverse         = inverseOf(2, func(y *node, p []*node) tails { return binomialTails(y, p[0], p[1]) })
	negativeBinomialInverse = inverseOf(2, func(y *node, p []*node) tails {
		return scalar.LogBetaTails(p[0], y.Plus(1), y.Number(1), p[1].Exp())
	})
)

// isModest reports whether gonum's quantiles, which are quicker than a search, are accurate for these shapes.
func isModest(a, b float64) bool { return min(a, b) >= 0.25 && max(a, b) <= 1000 }

// gammaQuantile takes the probabilities below and above, of which the smaller has more digits.
func gammaQuantile(a, below, above float64) float64 {
	switch {
	case !isModest(a, a) || min(below, above) < 1e-9:
		return gammaInverse.search(math.Log(below)-math.Log(above), []float64{a}, math.Float64bits(2*a+2000), math.Float64frombits)
	case below < above:
		return mathext.GammaIncRegInv(a, below)
	}
	return mathext.GammaIncRegCompInv(a, above)
}

func betaQuantile(a, b, u float64) float64 {
	if isModest(a, b) && min(u, 1-u) > 1e-9 {
		return mathext.InvRegIncBeta(a, b, u)
	}
	return betaInverse.real(u, 0, 1, a, b)
}

func studentQuantile(u float64, p []float64) float64 {
	if tail := 2 * min(u, 1-u); isModest(p[0]/2, 0.5) && tail > 1e-9 {
		if tail > 0.5 {
			y := mathext.InvRegIncBeta(0.5, p[0]/2, 1-tail)
			return math.Copysign(math.Sqrt(p[0]*y/(1-y)), u-0.5)
		}
		x := mathext.InvRegIncBeta(p[0]/2, 0.5, tail)
		return math.Copysign(math.Sqrt(p[0]*(1-x)/x), u-0.5)
	}
	return studentInverse.real(u, -1e150, 1e150, p[0]) // as far as the square is finite
}

// walk adds up probabilities from that of 0, each (a + b·k)/(k + 1) times the last. It gives up if the way is long.
func walk(u, logFirst, a, b float64) (quantile float64, ok bool) {
	const steps = 500
	if logFirst < -steps || u > 1-1e-9 {
		return 0, false
	}
	term := math.Exp(logFirst)
	for k, sum := 0.0, term; k < steps; k++ {
		if sum >= u {
			return k, true
		}
		term *= (a + b*k) / (k + 1)
		sum += term
	}
	return 0, false
}

func poissonQuantile(u, mean float64) float64 {
	if k, ok := walk(u, -mean, mean, 0); ok {
		return k
	}
	return poissonInverse.count(u, math.Ceil(2*mean+100), mean)
}

func binomialQuantile(u, n, chance float64) float64 {
	odds := chance / (1 - chance)
	if k, ok := walk(u, n*math.Log1p(-chance), n*odds, -odds); ok {
		return k
	}
	return binomialInverse.count(u, n, n, chance)
}

func negativeBinomialQuantile(u, size, logOdds float64) float64 {
	odds := math.Exp(logOdds)
	chance := odds / (1 + odds)
	if k, ok := walk(u, -size*math.Log1p(odds), size*chance, chance); ok {
		return k
	}
	return negativeBinomialInverse.count(u, math.Ceil((2*size+100)*(odds+1)), size, logOdds)
}
