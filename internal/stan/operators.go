package stan

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/trace"
)

type node = graph.Node

// test defines an operation that gives 1 or 0.
func test(build func(x []*node) *node, holds func(x []float64) bool) *scalar.Function {
	f := trace.Define(build, func(x []float64) float64 {
		if holds(x) {
			return 1
		}
		return 0
	})
	f.Integer = true
	return f
}

// indicator is 1 where n > 0, and 0 elsewhere.
func indicator(n *node) *node { return n.Select(n.Number(1), n.Number(0)) }

func not(n *node) *node { return n.Abs().Select(n.Number(0), n.Number(1)) }

func atMost(a, b *node) *node { return a.Sub(b).IfDefined(not(indicator(a.Sub(b))), a.Number(0)) }
func equal(a, b *node) *node  { return a.Sub(b).IfDefined(not(a.Sub(b)), a.Number(0)) }

var (
	isTrue  = test(func(x []*node) *node { return indicator(x[0].Abs()) }, func(x []float64) bool { return x[0] != 0 })
	isFalse = test(func(x []*node) *node { return not(x[0]) }, func(x []float64) bool { return x[0] == 0 })

	comparisons = map[string]*scalar.Function{
		">":  test(func(x []*node) *node { return indicator(x[0].Sub(x[1])) }, func(x []float64) bool { return x[0] > x[1] }),
		"<":  test(func(x []*node) *node { return indicator(x[1].Sub(x[0])) }, func(x []float64) bool { return x[0] < x[1] }),
		">=": test(func(x []*node) *node { return atMost(x[1], x[0]) }, func(x []float64) bool { return x[0] >= x[1] }),
		"<=": test(func(x []*node) *node { return atMost(x[0], x[1]) }, func(x []float64) bool { return x[0] <= x[1] }),
		"==": test(func(x []*node) *node { return equal(x[0], x[1]) }, func(x []float64) bool { return x[0] == x[1] }),
		"!=": test(func(x []*node) *node { return not(equal(x[0], x[1])) }, func(x []float64) bool { return x[0] != x[1] }),
	}
)

func init() {
	g := group("Operators by name")
	for name, operator := range map[string]string{
		"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "elt_multiply": ".*", "elt_divide": "./", "modulus": "%",
		"logical_eq": "==", "logical_neq": "!=", "logical_lt": "<", "logical_lte": "<=", "logical_gt": ">", "logical_gte": ">=",
	} {
		g.add(name, "any any", func(in *interpreter, x []value) value { return in.binary(operator, x[0], x[1]) })
	}
	for name, operator := range map[string]string{"minus": "-", "plus": "+", "logical_negation": "!"} {
		g.add(name, "any", func(in *interpreter, x []value) value { return in.prefix(operator, x[0]) })
	}
	holds := func(in *interpreter, v value) cell { return in.Apply(isTrue, v.cells[0]) }
	g.add("logical_and", "real real", func(in *interpreter, x []value) value {
		return in.integer(in.Select(holds(in, x[0]), holds(in, x[1]), 0))
	})
	g.add("logical_or", "real real", func(in *interpreter, x []value) value {
		return in.integer(in.Select(holds(in, x[0]), one, holds(in, x[1])))
	})
	g.add("if_else", "real real real", func(in *interpreter, x []value) value {
		return in.scalar(in.Select(holds(in, x[0]), x[1].cells[0], x[2].cells[0]))
	})
}

func (in *interpreter) prefix(operator string, v value) value {
	switch operator {
	case "-":
		return in.generate(in.commonShape(operator, v), func(i int) cell { return in.Neg(v.cells[i]) })
	case "!":
		return in.applyToEach(isFalse, operator, v)
	}
	return v
}

func (in *interpreter) evaluateBinary(e *syntax.Expr) value {
	if e.Text != "&&" && e.Text != "||" {
		a, b := in.evaluate(e.Args[0]), in.evaluate(e.Args[1])
		in.at(e.Offset)
		return in.binary(e.Text, a, b)
	}
	first, second := in.condition(e.Args[0]), func() value { return in.integer(in.condition(e.Args[1])) }
	if e.Text == "&&" {
		return in.either(first, e.Offset, second, func() value { return in.integer(0) })
	}
	return in.either(first, e.Offset, func() value { return in.integer(one) }, second)
}

func (in *interpreter) binary(operator string, a, b value) value {
	var f func(x, y cell) cell
	switch operator {
	case "+":
		f = in.plus
	case "-":
		f = in.gap
	case "*", ".*":
		if f = in.Mul; operator == "*" && !a.isScalar() && !b.isScalar() {
			return in.product(a, b)
		}
	case "/", "./":
		switch f = in.Div; {
		case a.integer && b.integer:
			return in.binary("%/%", a, b)
		case operator == "/" && b.is(matrixKind) && (a.is(rowKind) || a.is(matrixKind)):
			return in.solve(b.transposed(), a.transposed(), in.solveAny).transposed()
		case operator == "/" && !a.isScalar() && !b.isScalar():
			in.fail(`"/" is not defined for %v and %v; "./" acts on each element`, a.shape, b.shape)
		}
	case "^", ".^":
		if f, a.integer = in.power, false; operator == "^" && a.kind == matrixKind {
			in.fail(`"^" is not defined for %v; ".^" acts on each element, and matrix_power multiplies`, a.shape)
		}
	case "%", "%/%":
		in.mustBeInteger(a, "each side of "+operator)
		in.mustBeInteger(b, "each side of "+operator)
		f = func(x, y cell) cell { return in.divideIntegers(x, y, operator == "%") }
	case `\`:
		return in.solve(a, b, in.solveAny)
	default:
		if !a.isScalar() || !b.isScalar() {
			in.fail("%q compares two numbers, not %v and %v", operator, a.shape, b.shape)
		}
		return in.applyToEach(comparisons[operator], operator, a, b)
	}
	return in.generate(in.commonShape(operator, a, b), func(i int) cell { return f(a.at(i), b.at(i)) })
}

// plus keeps the logarithm of an impossible event a plain −∞, which log_sum_exp leaves out and so keeps its gradient.
func (in *interpreter) plus(a, b cell) cell {
	if a == zeroDensity && !b.IsNumber() || b == zeroDensity && !a.IsNumber() {
		return zeroDensity
	}
	return in.Add(a, b)
}

// divideIntegers rounds toward zero.
func (in *interpreter) divideIntegers(x, y cell, remainder bool) cell {
	if divisor, known := in.Known(y); known && divisor == 0 {
		in.fail("an integer is divided by 0")
	}
	if in.block != syntax.GeneratedQuantities && !in.AllKnown([]cell{x, y}) {
		in.fail("in a density, the division of integers is supported for data only, and here it depends on a parameter")
	}
	quotient := in.apply("trunc", in.Div(x, y))
	if remainder {
		in.Next()
		return in.Sub(x, in.Mul(quotient, y))
	}
	return quotient
}

// power gives each whole exponent an operation of its own, which multiplies and so allows a negative base.
func (in *interpreter) power(base, exponent cell) cell {
	k := exponent.Float()
	if k != math.Trunc(k) || math.IsInf(k, 0) {
		return in.Apply(builtin("pow", 2), base, exponent)
	}
	if k == 2 {
		return in.Mul(base, base)
	}
	return in.Apply(in.operation(k, func() *scalar.Function {
		return trace.Define(func(x []*node) *node { return x[0].Pow(x[0].Graph().Exact(graph.Decimal(k))) },
			func(x []float64) float64 { return math.Pow(x[0], k) })
	}), base)
}
