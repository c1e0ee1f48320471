package law

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/scalar"
)

// An inverse finds quantiles by searching the tails of a law.
type inverse struct{ routine *scalar.Routine }

func inverseOf(arity int, f func(y *node, p []*node) tails) inverse {
	return inverse{scalar.NewRoutine(arity+1, func(x []*node) []*node {
		t := f(x[arity], x[:arity])
		return []*node{t.Lower.Sub(t.Upper)}
	})}
}

// search returns the first of the increasing values at(0), …, at(last) where the logit of the cdf reaches the goal.
func (v inverse) search(goal float64, p []float64, last uint64, at func(uint64) float64) float64 {
	first := uint64(0)
	v.routine.With(p, func(batch *scalar.Batch) {
		points := batch.Arguments[len(p)]
		for first < last {
			start, stride := first, (last-first)/uint64(len(points)+1)+1
			place := func(i int) uint64 { return start + min(uint64(i+1)*stride-1, last-start) }
			for i := range points {
				points[i] = at(place(i))
			}
			batch.Run()
			for i, reached := range batch.Results[0] {
				if reached >= goal || place(i) == last {
					last = place(i)
					break
				}
				first = place(i) + 1
			}
		}
	})
	return at(first)
}

func logit(u float64) float64 { return math.Log(u) - math.Log1p(-u) }

// count returns a quantile among the whole numbers up to limit.
func (v inverse) count(u, limit float64, p ...float64) float64 {
	const exact = 1 << 53
	if limit > exact { // every float64 from there on is whole
		if y := v.real(u, exact, limit, p...); y > exact {
			return y
		}
	}
	return v.search(logit(u), p, uint64(min(limit, exact)), func(i uint64) float64 { return float64(i) })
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
	return v.search(logit(u), p, rank(high)-rank(low), func(i uint64) float64 {
		if i += rank(low); i < sign {
			return -math.Float64frombits(sign - i)
		}
		return math.Float64frombits(i - sign)
	})
}
