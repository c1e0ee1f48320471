package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
)

// Size is the number of values that one evaluation computes.
func (m *Model) Size() int {
	size := 0
	for _, n := range graph.Order(m.logDensity) {
		size += n.Len
	}
	return size
}

// Terms returns up to limit models, each with one of the formula's mixtures
// replaced by one of its terms. A term can hold mass where no ray meets it.
func (m *Model) Terms(limit int) []*Model {
	var terms []*Model
	for _, term := range graph.Terms(m.logDensity, limit) {
		terms = append(terms, newModel(m.parameters, m.position, term))
	}
	return terms
}

// A ZeroSet is where some expression within the formula vanishes.
type ZeroSet struct {
	tape *graph.Tape // the expression, and the step of Newton's method
}

// Hazards returns up to limit sets on which the log density or its gradient may
// be infinite: the zeros of a denominator, or of the argument of a logarithm or a root.
func (m *Model) Hazards(limit int) []ZeroSet { return m.zeroSets(graph.Hazards(m.logDensity), limit) }

// Creases returns up to limit sets on which a ridge may lie: the zeros of squares,
// absolute values, exponents and conditions, and the ties of mixtures.
func (m *Model) Creases(limit int) []ZeroSet { return m.zeroSets(graph.Creases(m.logDensity), limit) }

// zeroSets takes the first, middle and last elements of each array.
func (m *Model) zeroSets(arrays []*graph.Node, limit int) []ZeroSet {
	var sets []ZeroSet
	for _, array := range arrays {
		for _, i := range slices.Compact([]int{0, array.Len / 2, array.Len - 1}) {
			if len(sets) == limit {
				return sets
			}
			n := array.At(i)
			slope := graph.Gradient(n, m.position)
			sets = append(sets, ZeroSet{graph.NewTape(n, slope.Mul(n.Div(slope.Square().Sum())).Neg())})
		}
	}
	return sets
}

// Find looks for a point of the set by Newton's method, to within tolerance.
// It gives up on one that would lie nearer the origin than inner.
func (z ZeroSet) Find(start Point, tolerance, inner float64) (root Point, found bool) {
	type guess struct {
		at      Point
		logSize float64 // of the expression
		step    []float64
	}
	try := func(at Point) guess {
		outputs := z.tape.Evaluate(at.Input, -5000)
		mantissa, exponent := outputs[0][0].Parts()
		return guess{at, math.Log2(math.Abs(mantissa)) + exponent, rounded(outputs[1])}
	}
	best := try(start)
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
				if next := try(from.at.Plus(floats.ScaleTo(make([]float64, start.Dim()), multiple, from.step))); next.logSize < best.logSize {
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
