package stan

import (
	"math"
	"slices"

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
		f = in.Add
	case "-":
		f = in.Sub
	case "*", ".*":
		if f = in.Mul; operator == "*" && !a.isScalar() && !b.isScalar() {
			return in.product(a, b)
		}
	case "/", "./":
		switch f = in.Div; {
		case a.integer && b.integer:
			return in.binary("%/%", a, b)
		case operator == "/" && b.is(matrixKind) && (a.is(rowKind) || a.is(matrixKind)):
			return in.solve(b.transposed(), a.transposed(), in.Solve).transposed()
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
		return in.solve(a, b, in.Solve)
	default:
		if !a.isScalar() || !b.isScalar() {
			in.fail("%q compares two numbers, not %v and %v", operator, a.shape, b.shape)
		}
		return in.applyToEach(comparisons[operator], operator, a, b)
	}
	return in.generate(in.commonShape(operator, a, b), func(i int) cell { return f(a.at(i), b.at(i)) })
}

// divideIntegers rounds toward zero.
func (in *interpreter) divideIntegers(x, y cell, remainder bool) cell {
	if divisor, known := in.Known(y); known && divisor == 0 {
		in.fail("an integer is divided by 0")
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

// commonShape is that of the containers among the arguments, which must agree. A flat array goes with any vector.
func (in *interpreter) commonShape(operation string, args ...value) shape {
	common := shape{integer: true}
	for _, arg := range args {
		integer := common.integer && arg.integer
		switch {
		case arg.kind == tupleKind:
			in.fail("%q does not take a tuple", operation)
		case arg.isScalar():
		case common.isScalar(), common.kind == scalarKind && slices.Equal(common.dims, arg.dims):
			common = arg.shape
		case !slices.Equal(common.dims, arg.dims) || arg.kind != common.kind && arg.kind != scalarKind:
			in.fail("%q cannot combine %v with %v", operation, common, arg.shape)
		}
		common.integer = integer
	}
	return common
}

// applyToEach repeats the numbers among the arguments along the containers.
func (in *interpreter) applyToEach(f *scalar.Function, name string, args ...value) value {
	result := in.allocate(in.commonShape(name, args...))
	result.integer = !in.formula && (f.Integer || result.integer && keepsIntegers[name])
	var buffer [4]cell
	for i := range result.cells {
		cells := buffer[:0]
		for _, arg := range args {
			cells = append(cells, arg.at(i))
		}
		result.cells[i] = in.applyFunction(f, cells...)
	}
	return result
}

func (in *interpreter) applyFunction(f *scalar.Function, args ...cell) cell {
	if f.Build == nil && !in.AllKnown(args) {
		in.fail("%s is supported for data only, and here it depends on a parameter or a draw", f.Name)
	}
	return in.Apply(f, args...)
}

// apply calls one of Stan's functions of numbers.
func (in *interpreter) apply(name string, args ...cell) cell {
	return in.applyFunction(builtin(name, len(args)), args...)
}

// each calls one of Stan's functions on each cell, as a new stage.
func (in *interpreter) each(name string, cells []cell) []cell {
	in.Next()
	return in.applyToEach(builtin(name, 1), name, vectorOf(cells)).cells
}
