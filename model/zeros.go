package model

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/fluidlim/fluidlim/internal/graph"
)

// A ZeroSet is where some expression within the formula vanishes.
type ZeroSet struct {
	tape *graph.Tape // the expression, and the step of Newton's method
}

type guess struct {
	at      Point
	logSize float64 // log₂ of the size of the expression
	step    []float64
}

func (z ZeroSet) try(at Point) guess {
	outputs := z.tape.Evaluate(at.Input, -5000)
	mantissa, exponent := outputs[0][0].Parts()
	return guess{at, math.Log2(math.Abs(mantissa)) + exponent, rounded(outputs[1])}
}

// Find looks for a point of the set by Newton's method, to within tolerance.
// It gives up on one that would lie nearer the origin than inner.
func (z ZeroSet) Find(start Point, tolerance, inner float64) (root Point, found bool) {
	best := z.try(start)
	for range 60 {
		length := floats.Norm(best.step, 2)
		if floats.Norm(best.at.rounded, 2) < inner {
			break
		}
		if math.IsInf(best.logSize, -1) || length <= tolerance {
			return best.at, true
		}
		// A root of multiplicity k is k Newton steps away, and a cusp less than one.
		from := best
		for _, multiple := range []float64{1, 2, 4, 0.5, 0.125} {
			if length < MaxCoordinate && best.logSize > from.logSize-20 {
				if next := z.try(from.at.Plus(floats.ScaleTo(make([]float64, start.Dim()), multiple, from.step))); next.logSize < best.logSize {
					best = next
				}
			}
		}
		if !(best.logSize < from.logSize-0.02) {
			break
		}
	}
	return Point{}, false
}

// Descend returns a point where the expression is smaller, by a quasi-Newton
// method. It gains up to 16 digits in an elongated bowl, where [ZeroSet.Find] zigzags.
func (z ZeroSet) Descend(start Point) Point {
	first := z.try(start)
	best, unit := first, floats.Norm(first.step, 2)
	if !(unit > 0 && unit < MaxCoordinate) {
		return start
	}
	// The size of the expression and its gradient, in units of those at the start.
	evaluate := func(offset []float64) (size float64, gradient []float64) {
		g := z.try(start.Plus(floats.ScaleTo(make([]float64, len(offset)), unit, offset)))
		if g.logSize < best.logSize {
			best = g
		}
		size, length := math.Exp2(g.logSize-first.logSize), floats.Norm(g.step, 2)
		floats.Scale(-size*unit/length/length, g.step)
		return size, g.step
	}
	inRange := func(offset []float64) bool { return unit*floats.Norm(offset, 2) < MaxCoordinate }
	problem := optimize.Problem{
		Func: func(offset []float64) float64 {
			if !inRange(offset) {
				return math.Inf(1)
			}
			size, _ := evaluate(offset)
			return size
		},
		Grad: func(gradient, offset []float64) {
			if clear(gradient); inRange(offset) {
				_, slope := evaluate(offset)
				copy(gradient, slope)
			}
		},
	}
	// However the search ends, the best point that it met is the answer.
	settings := &optimize.Settings{FuncEvaluations: 150, Converger: optimize.NeverTerminate{}}
	_, _ = optimize.Minimize(problem, make([]float64, start.Dim()), settings, &optimize.LBFGS{GradStopThreshold: math.NaN()})
	return best.at
}
