package model

import (
	"slices"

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

// Cost is about the nanoseconds that a gradient takes, for one vector of chains. It rations work in a way that no clock could repeat.
func (m *Model) Cost() float64 { return graph.Cost(m.logDensity) }

// Terms returns up to limit models, each with one of the formula's mixtures
// replaced by one of its terms. A term can hold mass where no ray meets it.
func (m *Model) Terms(limit int) []*Model {
	var terms []*Model
	for _, term := range graph.Terms(m.logDensity, limit) {
		terms = append(terms, newModel(m.parameters, m.position, term).Metered(m.meter))
	}
	return terms
}

// Hazards returns up to limit sets on which the log density or its gradient may
// be infinite: the zeros of a denominator, or of the argument of a logarithm or a root.
func (m *Model) Hazards(limit int) []ZeroSet { return m.zeroSets(graph.Hazards(m.logDensity), limit) }

// Creases returns up to limit sets on which a ridge may lie: the zeros of squares,
// absolute values, exponents and conditions, and the ties of mixtures.
// For a user's own chain, they are where its step may change.
func (m *Model) Creases(limit int) []ZeroSet {
	if step := m.Step(); step != nil {
		return m.zeroSets(step.Creases(), limit)
	}
	return m.zeroSets(graph.Creases(m.logDensity), limit)
}

// Switches returns up to limit sets across which a condition in the step of a user's own chain changes.
func (m *Model) Switches(limit int) []ZeroSet { return m.zeroSets(m.Step().Switches(), limit) }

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
