package model

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// Quantities are the parameters on the model's own scale, such as tau for the coordinate log(tau).
type Quantities struct {
	Names []string
	// Of gives the quantity that each coordinate sets, or −1 within a simplex or another structure.
	Of []int

	evaluator *vm.Evaluator
}

// pymcLogarithm matches the name that PyMC gives the logarithm of a positive variable.
var pymcLogarithm = regexp.MustCompile(`^(.+)_log__(\[.*\])?$`)

// IsLogarithm reports whether a coordinate is the logarithm of a positive quantity.
func (m *Model) IsLogarithm(coordinate int) bool {
	name := m.parameters[coordinate]
	return m.Function() != nil && pymcLogarithm.MatchString(name) || m.FromStan() && strings.HasPrefix(name, "log(") && !strings.ContainsAny(name, "+-")
}

// Quantities returns the cells of a Stan program's parameters, and otherwise the coordinates, with PyMC's logarithms undone.
func (m *Model) Quantities() Quantities {
	if m.variables == nil {
		names, values, logarithms := slices.Clone(m.parameters), m.position, make([]float64, m.Dim())
		for i, name := range names {
			if m.IsLogarithm(i) {
				names[i], logarithms[i] = pymcLogarithm.ReplaceAllString(name, "$1$2"), 1
			}
		}
		if slices.Contains(logarithms, 1) {
			values = values.Graph().Data(logarithms).Select(values.Exp(), values)
		}
		return Quantities{names, graph.Span(0, m.Dim()), vm.NewEvaluator(values)}
	}
	var q Quantities
	var values []*graph.Node
	for range m.Dim() {
		q.Of = append(q.Of, -1)
	}
	for _, v := range m.variables {
		for i := 0; v.Values != nil && i < v.Values.Len; i++ {
			if v.Coordinates != nil {
				q.Of[v.Coordinates[i]] = len(q.Names)
			}
			q.Names = append(q.Names, v.Name+v.Subscript(i))
		}
		if v.Values != nil {
			values = append(values, v.Values)
		}
	}
	q.evaluator = vm.NewEvaluator(graph.Join(values...))
	return q
}

// At returns the quantities at a point, in float64.
func (q Quantities) At(point []float64) []float64 { return q.evaluator.Evaluate(point, 0)[0] }

// Transformed returns the cells of a Stan program's transformed parameters. No coordinate sets them.
func (m *Model) Transformed() (q Quantities) {
	if m.transformed == nil {
		return q
	}
	if names, values := m.transformed(); names != nil {
		q.Names, q.evaluator = names, vm.NewEvaluator(graph.ToLogSpace(values))
	}
	return q
}

// Resolved is [Quantities.At] with 0 for each value that is mostly rounding error, as a + b is far out along a = −b.
func (q Quantities) Resolved(point []float64) []float64 {
	values := slices.Clone(q.At(point))
	for i, jittered := range q.evaluator.Evaluate(point, jitter)[0] {
		if math.Abs(jittered-values[i]) > 1e-4*math.Abs(values[i]) {
			values[i] = 0
		}
	}
	return values
}
