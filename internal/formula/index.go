package formula

import (
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// A selection is some positions along one axis, counted from 0. A single index drops the axis.
type selection struct {
	positions []int
	keepsAxis bool
}

func (c *compiler) index(e *syntax.Expr) Value {
	v, indices := c.value(e.Args[0]), e.Args[1:]
	if v.IsScalar() {
		hint := ""
		if e.Args[0].Text == "x" {
			hint = "; give a dimension (--dim) to make x a vector"
		}
		syntax.Fail(e.Offset, "a number cannot be indexed%s", hint)
	}
	// along takes the next index for an axis that v has.
	along := func(exists bool, size int) selection {
		if !exists || len(indices) == 0 {
			return selection{graph.Span(0, size), exists}
		}
		next := indices[0]
		indices = indices[1:]
		return c.selection(next, size)
	}
	rows, columns := along(v.hasRows(), v.rows), along(v.hasColumns(), v.columns)
	if len(indices) > 0 {
		syntax.Fail(indices[0].Offset, "too many indices for %v", v.Shape)
	}
	c.reserve(e, len(rows.positions)*len(columns.positions))
	var index []int
	for _, i := range rows.positions {
		for _, j := range columns.positions {
			index = append(index, i*v.columns+j)
		}
	}
	return Value{v.Node.Gather(index), shapeOf(rows.keepsAxis, columns.keepsAxis, len(rows.positions), len(columns.positions))}
}

func (c *compiler) selection(e *syntax.Expr, size int) selection {
	if e.Kind != syntax.Range {
		v := c.value(e)
		positions := make([]int, v.Node.Len)
		for i, element := range v.Node.Elements() {
			positions[i] = whole(e, Scalar(element), "the index", size) - 1
		}
		return selection{positions, !v.IsScalar()}
	}
	bounds := [2]int{1, size}
	for i, bound := range e.Args {
		if bound != nil {
			bounds[i] = whole(bound, c.value(bound), "the index", size)
		}
	}
	if bounds[0] > bounds[1] {
		syntax.Fail(e.Offset, "the range %d:%d is empty", bounds[0], bounds[1])
	}
	return selection{graph.Span(bounds[0]-1, bounds[1]), true}
}

// whole returns a constant from 1 to limit.
func whole(e *syntax.Expr, v Value, role string, limit int) int {
	n := v.Node.Elements()[0]
	if !v.IsScalar() || !n.IsWhole() {
		syntax.Fail(e.Offset, "%s must be a constant whole number", role)
	}
	if x := n.Values[0]; x < 1 || x > float64(limit) {
		syntax.Fail(e.Offset, "%s is %g, outside 1 to %d", role, x, limit)
	}
	return int(n.Values[0])
}
