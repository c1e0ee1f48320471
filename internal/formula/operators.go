package formula

import (
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

type node = graph.Node

// indicator is 1 where n > 0, and 0 elsewhere.
func indicator(n *node) *node { return n.Select(n.Number(1), n.Number(0)) }

// truth is positive where n is not 0.
func truth(n *node) *node {
	if n.Op == graph.Select && n.Args[1].Is(1) && n.Args[2].Is(0) {
		return n.Args[0]
	}
	return n.Abs()
}

func not(n *node) *node { return truth(n).Select(n.Number(0), n.Number(1)) }

func falseIfUndefined(a, b, comparison *node) *node {
	return a.Sub(b).IfDefined(comparison, a.Number(0))
}
func equal(a, b *node) *node { return falseIfUndefined(a, b, not(a.Sub(b))) }

var prefixOperators = map[string]func(*node) *node{
	"+": func(n *node) *node { return n }, "-": (*node).Neg, "!": not,
}

var arithmeticOperators = map[string]func(a, b *node) *node{
	"+": (*node).Add, "-": (*node).Sub, "*": (*node).Mul, ".*": (*node).Mul,
	"/": (*node).Div, "./": (*node).Div, "^": (*node).Pow, ".^": (*node).Pow,
}

var logicalOperators = map[string]func(a, b *node) *node{
	">":  func(a, b *node) *node { return indicator(a.Sub(b)) },
	"<":  func(a, b *node) *node { return indicator(b.Sub(a)) },
	">=": func(a, b *node) *node { return falseIfUndefined(a, b, not(indicator(b.Sub(a)))) },
	"<=": func(a, b *node) *node { return falseIfUndefined(a, b, not(indicator(a.Sub(b)))) },
	"!=": func(a, b *node) *node { return not(equal(a, b)) },
	"==": equal,
	"&&": func(a, b *node) *node { return truth(a).Select(indicator(truth(b)), a.Number(0)) },
	"||": func(a, b *node) *node { return truth(a).Select(a.Number(1), indicator(truth(b))) },
}

func (c *compiler) binary(e *syntax.Expr, a, b Value) Value {
	if operator, ok := logicalOperators[e.Text]; ok {
		a.mustBe(e, scalar)
		b.mustBe(e, scalar)
		return Scalar(operator(a.Node, b.Node))
	}
	switch {
	case e.Text == "*" && !a.IsScalar() && !b.IsScalar():
		return c.matrixProduct(e, a, b)
	case e.Text == "/" && !a.IsScalar() && !b.IsScalar(), e.Text == "^" && a.kind == matrix:
		syntax.Fail(e.Offset, `%q is not defined for %v and %v; ".%[1]s" acts on each element`, e.Text, a.Shape, b.Shape)
	}
	return elementwise(e, []Value{a, b}, func(x []*node) *node { return arithmeticOperators[e.Text](x[0], x[1]) })
}

func (c *compiler) matrixProduct(e *syntax.Expr, a, b Value) Value {
	if a.columns != b.rows || a.hasColumns() != b.hasRows() {
		syntax.Fail(e.Offset, `cannot multiply %v by %v; ".*" acts on each element, and dot_product sums that`, a.Shape, b.Shape)
	}
	c.reserve(e, 3*a.rows*a.columns*b.columns)
	var left, right, place []int
	for i := range a.rows {
		for j := range b.columns {
			for k := range a.columns {
				left, right, place = append(left, i*a.columns+k), append(right, k*b.columns+j), append(place, i*b.columns+j)
			}
		}
	}
	product := a.Node.Gather(left).Mul(b.Node.Gather(right)).Scatter(place, a.rows*b.columns)
	return Value{product, shapeOf(a.hasRows(), b.hasColumns(), a.rows, b.columns)}
}
