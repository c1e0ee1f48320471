package formula

import (
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// reduction turns a container into a number.
func reduction(f func(x *node) *node) overloads {
	return overloads{1: func(_ *compiler, e *syntax.Expr, args []Value) Value {
		if args[0].IsScalar() {
			syntax.Fail(e.Offset, "%s needs a vector, not a number; give a dimension (--dim) to make x a vector", e.Text)
		}
		return Scalar(f(args[0].Node))
	}}
}

// folding combines two arguments, or all the elements of one.
func folding(combine func(x, y *node) *node) overloads {
	forms := reduction(func(x *node) *node { return x.Fold(combine) })
	forms[2] = func(_ *compiler, e *syntax.Expr, args []Value) Value {
		return elementwise(e, args, func(x []*node) *node { return combine(x[0], x[1]) })
	}
	return forms
}

// pairing turns two vectors of one size into a number.
func pairing(f func(x, y *node) *node) overloads {
	return overloads{2: func(_ *compiler, e *syntax.Expr, args []Value) Value {
		x, y := args[0], args[1]
		if x.Node.Len != y.Node.Len || x.kind == matrix || y.kind == matrix {
			syntax.Fail(e.Offset, "%s needs two vectors of one size, not %v and %v", e.Text, x.Shape, y.Shape)
		}
		return Scalar(f(x.Node, y.Node))
	}}
}

func size(x *node) *node     { return x.Number(float64(x.Len)) }
func mean(x *node) *node     { return x.Sum().Div(size(x)) }
func dotSelf(x *node) *node  { return x.Square().Sum() }
func variance(x *node) *node { return dotSelf(x.Sub(mean(x))).Div(size(x).Plus(-1)) }

func (v Value) slice(e *syntax.Expr, from, to int) Value {
	v.mustBe(e, vector, rowVector)
	part := Vector(v.Node.Gather(graph.Span(from, to)))
	if v.kind == rowVector {
		return part.transposed()
	}
	return part
}

func head(_ *compiler, e *syntax.Expr, args []Value) Value {
	return args[0].slice(e, 0, whole(e.Args[1], args[1], "the size", args[0].Node.Len))
}

func tail(_ *compiler, e *syntax.Expr, args []Value) Value {
	length := args[0].Node.Len
	return args[0].slice(e, length-whole(e.Args[1], args[1], "the size", length), length)
}

func segment(_ *compiler, e *syntax.Expr, args []Value) Value {
	length := args[0].Node.Len
	from := whole(e.Args[1], args[1], "the start", length) - 1
	return args[0].slice(e, from, from+whole(e.Args[2], args[2], "the size", length-from))
}

// quadForm is b'Ab.
func quadForm(c *compiler, e *syntax.Expr, args []Value) Value {
	a, b := args[0], args[1]
	a.mustBe(e, matrix)
	b.mustBe(e, vector, matrix)
	return c.matrixProduct(e, b.transposed(), c.matrixProduct(e, a, b))
}

func repVector(_ *compiler, e *syntax.Expr, args []Value) Value {
	args[0].mustBe(e, scalar)
	return Vector(args[0].Node.Repeat(whole(e.Args[1], args[1], "the size", MaxElements)))
}

// linspacedVector runs from low to high. Of size 1, it is high.
func linspacedVector(c *compiler, e *syntax.Expr, args []Value) Value {
	low, high := args[1], args[2]
	low.mustBe(e, scalar)
	high.mustBe(e, scalar)
	remaining := make([]float64, whole(e.Args[0], args[0], "the size", MaxElements/4))
	for i := range remaining {
		remaining[i] = float64(len(remaining) - 1 - i)
	}
	spacing := high.Node.Sub(low.Node).Div(c.graph.Number(max(remaining[0], 1)))
	return Vector(high.Node.Sub(spacing.Mul(c.graph.Data(remaining))))
}
