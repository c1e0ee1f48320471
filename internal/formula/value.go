package formula

import (
	"fmt"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

type kind int

const (
	scalar kind = iota
	vector
	rowVector
	matrix
)

func (k kind) String() string {
	return [...]string{"a number", "a vector", "a row vector", "a matrix"}[k]
}

// A Value is a node with a shape. A matrix is stored row by row.
type Value struct {
	Node *graph.Node
	Shape
}

// A Shape is the type and size of a value.
type Shape struct {
	kind          kind
	rows, columns int
}

// Scalar gives a node of length 1 its shape.
func Scalar(n *graph.Node) Value { return Value{n, Shape{scalar, 1, 1}} }

// Vector makes n a column vector.
func Vector(n *graph.Node) Value { return Value{n, Shape{vector, n.Len, 1}} }

// IsScalar reports whether the shape is that of a single number.
func (s Shape) IsScalar() bool { return s.kind == scalar }

func (s Shape) String() string {
	switch s.kind {
	case scalar:
		return s.kind.String()
	case matrix:
		return fmt.Sprintf("a %d×%d matrix", s.rows, s.columns)
	}
	return fmt.Sprintf("%v of size %d", s.kind, s.rows*s.columns)
}

// shapeOf is the shape that has rows, columns, both or neither.
func shapeOf(hasRows, hasColumns bool, rows, columns int) Shape {
	s := Shape{scalar, rows, columns}
	if hasRows {
		s.kind |= vector
	}
	if hasColumns {
		s.kind |= rowVector
	}
	return s
}

func (s Shape) hasRows() bool    { return s.kind&vector != 0 }
func (s Shape) hasColumns() bool { return s.kind&rowVector != 0 }

func (v Value) with(n *graph.Node) Value { return Value{n, v.Shape} }

func (v Value) mustBe(e *syntax.Expr, kinds ...kind) {
	if !slices.Contains(kinds, v.kind) {
		syntax.Fail(e.Offset, "%q needs %v here, not %v", e.Text, kinds[0], v.Shape)
	}
}

// elementwise applies f to values of one shape, and scalars.
func elementwise(e *syntax.Expr, args []Value, f func([]*graph.Node) *graph.Node) Value {
	result, nodes := args[0], make([]*graph.Node, len(args))
	for i, arg := range args {
		if nodes[i] = arg.Node; result.IsScalar() {
			result = arg
		} else if !arg.IsScalar() && arg.Shape != result.Shape {
			syntax.Fail(e.Offset, "%q cannot combine %v with %v", e.Text, result.Shape, arg.Shape)
		}
	}
	return result.with(f(nodes))
}

func (v Value) transposed() Value {
	index := make([]int, v.Node.Len)
	for i := range index {
		index[i] = i%v.rows*v.columns + i/v.rows
	}
	return Value{v.Node.Gather(index), shapeOf(v.hasColumns(), v.hasRows(), v.columns, v.rows)}
}

// list builds [a, b], a row vector or a matrix of such rows, or {a, b}, taken as a vector.
func list(e *syntax.Expr, elements []Value) Value {
	if len(elements) == 0 {
		syntax.Fail(e.Offset, "this list is empty")
	}
	nodes := make([]*graph.Node, len(elements))
	for i, element := range elements {
		if element.mustBe(e, scalar, rowVector); element.Shape != elements[0].Shape {
			syntax.Fail(e.Offset, "this list mixes %v with %v", elements[0].Shape, element.Shape)
		}
		nodes[i] = element.Node
	}
	joined := graph.Join(nodes...)
	switch {
	case !elements[0].IsScalar():
		return Value{joined, Shape{matrix, len(elements), elements[0].columns}}
	case e.Text == "{":
		return Vector(joined)
	}
	return Vector(joined).transposed()
}
