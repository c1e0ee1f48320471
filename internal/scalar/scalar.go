// Package scalar holds Stan's real-valued functions of single numbers.
//
// Each acts element by element on nodes that are scalars or of one length, and
// is built from the graph's operations. So its derivative, its increments and
// its far tails are derived like those of any other expression.
package scalar

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
)

type node = graph.Node

// A Function is one of Stan's functions or constants, at one number of arguments.
type Function struct {
	Name  string
	Arity int
	Group string // a heading for the docs

	// Build is nil if the function takes data only.
	Build func(g *graph.Graph, x []*graph.Node) *graph.Node
	// OnData is for plain numbers, where Build would lose exactness. It may be nil.
	OnData func(x []float64) float64

	Integer bool // the result is an int
}

var all = slices.Concat(
	group("Constants", constants),
	group("Arithmetic", arithmetic),
	group("Rounding and tests", rounding),
	group("Exponentials and logarithms", exponentials),
	group("Trigonometry", trigonometry),
	group("Gamma and beta functions", slices.Concat(gammas, factorials, incompletes)),
	group("Normal integrals", normalIntegrals),
	group("Other special functions", others),
)

// All lists the functions, group by group.
func All() []*Function { return slices.Clone(all) }

// Find returns the function of that name and number of arguments, or nil.
func Find(name string, arity int) *Function {
	for _, f := range all {
		if f.Name == name && f.Arity == arity {
			return f
		}
	}
	return nil
}

func group(heading string, functions []*Function) []*Function {
	for _, f := range functions {
		f.Group = heading
	}
	return functions
}

func constant(name string, f func(*graph.Graph) *node) *Function {
	return &Function{Name: name, Build: func(g *graph.Graph, _ []*node) *node { return f(g) }}
}

func unary(name string, f func(x *node) *node) *Function {
	return &Function{Name: name, Arity: 1, Build: func(_ *graph.Graph, x []*node) *node { return f(x[0]) }}
}

func binary(name string, f func(x, y *node) *node) *Function {
	return &Function{Name: name, Arity: 2, Build: func(_ *graph.Graph, x []*node) *node { return f(x[0], x[1]) }}
}

func ternary(name string, f func(x, y, z *node) *node) *Function {
	return &Function{Name: name, Arity: 3, Build: func(_ *graph.Graph, x []*node) *node { return f(x[0], x[1], x[2]) }}
}

func dataOnly(name string) *Function { return &Function{Name: name} }

func (f *Function) onNumber(exact func(x float64) float64) *Function {
	f.Arity, f.OnData = 1, func(x []float64) float64 { return exact(x[0]) }
	return f
}

func (f *Function) onNumbers(exact func(x, y float64) float64) *Function {
	f.Arity, f.OnData = 2, func(x []float64) float64 { return exact(x[0], x[1]) }
	return f
}

func (f *Function) whole() *Function {
	f.Integer = true
	return f
}
