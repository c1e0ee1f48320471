package model

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// LogDensity returns log π and its gradient at a point of the model's space, to the last digits.
func (m *Model) LogDensity(at Point) (value float64, gradient []float64) {
	results := evaluate(graph.NewTape(m.logDensity, graph.Gradient(m.logDensity, m.position)), at)
	return results[0][0], results[1]
}

func evaluate(tape *graph.Tape, at Point) [][]float64 {
	const belowFloat64 = -1080
	var results [][]float64
	for _, output := range tape.Evaluate(func(*graph.Node) []wide.Number { return at.Wide() }, belowFloat64) {
		rounded := make([]float64, len(output))
		for i, x := range output {
			rounded[i] = x.Float64()
		}
		results = append(results, rounded)
	}
	return results
}

// Terms returns up to limit models, each with one of the formula's mixtures
// replaced by one of its terms. A term can hold mass where no ray meets it.
func (m *Model) Terms(limit int) []*Model {
	var terms []*Model
	for _, term := range graph.Terms(m.logDensity, limit) {
		terms = append(terms, &Model{m.parameters, m.position, term})
	}
	return terms
}

// A Hazard is an expression at whose zeros the log density or its gradient may
// be infinite: the argument of a logarithm or a root, or a denominator.
type Hazard struct{ tape *graph.Tape }

// Hazards lists the formula's hazards. An array gives its first, middle and last elements.
func (m *Model) Hazards() []Hazard {
	var hazards []Hazard
	for _, array := range graph.Hazards(m.logDensity) {
		for k := range min(array.Len, 3) {
			n := array.At(k * (array.Len - 1) / max(min(array.Len, 3)-1, 1))
			hazards = append(hazards, Hazard{graph.NewTape(n, graph.Gradient(n, m.position))})
		}
	}
	return hazards
}

// Root looks for a zero by Newton's method, or returns nil.
func (h Hazard) Root(start []float64) []float64 {
	x := start
	here := evaluate(h.tape, NewPoint(x...))
	for range 100 {
		value, slope := here[0][0], floats.Norm(here[1], 2)
		if value == 0 || math.Abs(value) <= 1e-15*slope*(1e-3+floats.Norm(x, 2)) {
			return x
		}
		// A root of multiplicity k is k Newton steps away, and a cusp less than one.
		from, gradient, improved := x, here[1], false
		for _, multiple := range []float64{1, 2, 4, 0.5, 0.125} {
			next := floats.AddScaledTo(make([]float64, len(x)), from, -multiple*value/slope/slope, gradient)
			if !(floats.Norm(next, 2) < 1e12) {
				continue
			}
			if there := evaluate(h.tape, NewPoint(next...)); math.Abs(there[0][0]) < 0.99*math.Abs(here[0][0]) {
				x, here, improved = next, there, true
			}
		}
		if !improved {
			return nil
		}
	}
	return nil
}
