package law

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/fluidlim/fluidlim/internal/scalar"
)

// bySummation returns the quantiles of a discrete law that has no tails. Its probabilities may turn
// once, from rising to falling or the other way, between the ends of its support.
func bySummation(arity int, logDensity form, support func(p []float64) (low, high float64)) func(u float64, p []float64) float64 {
	routine := scalar.NewRoutine(arity+1, func(x []*node) []*node { return []*node{logDensity(x[arity], x[:arity])} })
	return func(u float64, p []float64) (k float64) {
		routine.With(p, func(batch *scalar.Batch) {
			s := summation{batch, batch.Arguments[arity], batch.Results[0]}
			low, high := support(p)
			k = s.quantile(u, low, high)
		})
		return k
	}
}

// A summation computes the log probabilities of a row of points.
type summation struct {
	*scalar.Batch
	points, logs []float64
}

const (
	logNothing = -100 // a probability that no sum would show
	shortest   = 256  // block that is smooth enough to integrate
)

func (s summation) quantile(u, low, high float64) float64 {
	k, size := s.start(low, high), float64(shortest)
	for k < high {
		if size = math.Floor(min(size, (k-low)/4, (high-k)/4)); size >= shortest {
			if size < k*0x1p-50 {
				return k // rounding hides smaller steps
			}
			switch mass, smooth := s.block(k, size); {
			case smooth && !(mass > math.Exp(logNothing)):
				return k // rounding has left the total short of u
			case smooth && mass < u:
				u, k, size = u-mass, k+size, 2*size
			default:
				size /= 2
			}
			continue
		}
		for i := range s.points {
			s.points[i] = min(k+float64(i), high)
		}
		s.Run()
		for i, logMass := range s.logs {
			if u -= math.Exp(logMass); !(u > 0) || s.points[i] == high || i > 0 && logMass < min(logNothing, s.logs[i-1]) {
				return s.points[i]
			}
		}
		if k+1 == k {
			break
		}
		k, size = k+float64(len(s.points)), shortest
	}
	return k
}

// start skips the outcomes before the mass.
func (s summation) start(low, high float64) float64 {
	reached := func(k float64) bool {
		s.points[0], s.points[1] = k, math.Floor(k*(1+1e-9))+1
		s.Run()
		return k >= high || !(s.logs[0] < logNothing && s.logs[0] < s.logs[1])
	}
	span := 0.0
	for !reached(low + span) {
		span = 2*span + 1
	}
	stride := math.Ceil(span / (1 << 30))
	steps := sort.Search(int(min(span, 1<<30)), func(i int) bool { return reached(low + float64(i)*stride) })
	return min(low+float64(steps)*stride, high)
}

// block adds up the probabilities of that many outcomes, as an integral with Euler and Maclaurin's correction.
func (s summation) block(from, size float64) (mass float64, smooth bool) {
	const order = 8
	weights := []float64{order: -1.0 / 24, 1.0 / 24, 1.0 / 24, -1.0 / 24}
	quad.Legendre{}.FixedLocations(s.points[:order], weights[:order], from-0.5, from+size-0.5)
	copy(s.points[order:], []float64{from - 1, from, from + size - 1, from + size})
	s.Run()
	logs := s.logs[:len(weights)]
	for i, weight := range weights {
		mass += weight * math.Exp(logs[i])
	}
	return mass, !(slices.Max(logs)-slices.Min(logs) > 1)
}
