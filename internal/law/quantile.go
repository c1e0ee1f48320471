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

// An inverse finds quantiles by searching the tails of a law.
type inverse struct{ routine *scalar.Routine }

func inverseOf(arity int, f func(y *node, p []*node) tails) inverse {
	return inverse{scalar.NewRoutine(arity+1, func(x []*node) []*node {
		t := f(x[arity], x[:arity])
		return []*node{t.Lower.Sub(t.Upper)}
	})}
}

// search returns the first of the increasing values at(0), …, at(last) where the cdf reaches u.
func (v inverse) search(u float64, p []float64, last uint64, at func(uint64) float64) float64 {
	goal, first := math.Log(u)-math.Log1p(-u), uint64(0)
	v.routine.With(p, func(batch *scalar.Batch) {
		points := batch.Arguments[len(p)]
		for first < last {
			start, stride := first, (last-first)/uint64(len(points)+1)+1
			place := func(i int) uint64 { return start + min(uint64(i+1)*stride-1, last-start) }
			for i := range points {
				points[i] = at(place(i))
			}
			batch.Run()
			for i, logit := range batch.Results[0] {
				if logit >= goal || place(i) == last {
					last = place(i)
					break
				}
				first = place(i) + 1
			}
		}
	})
	return at(first)
}

// count returns a quantile among the whole numbers up to limit.
func (v inverse) count(u, limit float64, p ...float64) float64 {
	const exact = 1 << 53
	if limit > exact { // every float64 from there on is whole
		if y := v.real(u, exact, limit, p...); y > exact {
			return y
		}
	}
	return v.search(u, p, uint64(min(limit, exact)), func(i uint64) float64 { return float64(i) })
}

// real returns a quantile among the float64s from low to high.
func (v inverse) real(u, low, high float64, p ...float64) float64 {
	const sign = 1 << 63
	rank := func(x float64) uint64 {
		if x < 0 {
			return sign - math.Float64bits(-x)
		}
		return sign + math.Float64bits(x)
	}
	return v.search(u, p, rank(high)-rank(low), func(i uint64) float64 {
		if i += rank(low); i < sign {
			return -math.Float64frombits(sign - i)
		}
		return math.Float64frombits(i - sign)
	})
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
	return gammaInverse.real(below, 0, math.MaxFloat64, a)
}

func betaQuantile(a, b, u float64) float64 {
	if isModest(a, b) {
		return mathext.InvRegIncBeta(a, b, u)
	}
	return betaInverse.real(u, 0, 1, a, b)
}

func studentQuantile(u float64, p []float64) float64 {
	return studentInverse.real(u, -1e150, 1e150, p[0])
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
