package stan

import (
	"fmt"
	"math"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// PositionInput names the graph's input of coordinates.
const PositionInput = "position"

// MaxDimension is the largest number of coordinates.
const MaxDimension = 100_000

// A Parameter is a variable of the parameters block.
type Parameter struct {
	Name string
	Dims []int
	// Its coordinates are Count, from First.
	First, Count int
	// Values holds its cells as functions of the position, with the last index running fastest.
	Values *graph.Node
	// Coordinates has the coordinate of each cell. It is nil for a simplex or another structure.
	Coordinates []int
	// Lower and Upper are the bounds of each cell, and are nil for a structure.
	Lower, Upper *graph.Node

	shift, multiplier *graph.Node
}

// Subscript writes the indices of cell i, such as [2,1].
func (p Parameter) Subscript(i int) string { return subscript(p.Dims, i) }

// Unconstrain returns the coordinate that gives cell i the value x. It is NaN or infinite for an x out of bounds.
func (p Parameter) Unconstrain(i int, x *graph.Node) *graph.Node {
	finite := func(bound *node) bool { return bound.Op != graph.Const || bound.Rat != nil }
	switch lower, upper := p.Lower.At(i), p.Upper.At(i); {
	case finite(lower) && finite(upper):
		return x.Sub(lower).Log().Sub(upper.Sub(x).Log())
	case finite(lower):
		return x.Sub(lower).Log()
	case finite(upper):
		return upper.Sub(x).Log()
	}
	return x.Sub(p.shift.At(i)).Div(p.multiplier.At(i))
}

// A declared parameter waits for its nodes.
type declared struct {
	Parameter
	values, lower, upper, shift, multiplier []cell
	coordinateNames                         []string
}

// declareParameter takes coordinates from the position in Stan's order: an array
// element by element, and a matrix column by column. The state of a chain is not transformed.
func (in *interpreter) declareParameter(s *syntax.Statement, transformed bool) declared {
	t, form := s.Type, in.shapeOf(s.Type)
	if form.integer {
		in.fail("a parameter cannot be an integer")
	}
	d := declared{Parameter: Parameter{Name: s.Target.Text, Dims: form.dims, First: in.InputLength(PositionInput)}}
	v := in.allocate(form)
	if _, structured := structures[t.Name]; !structured {
		in.fillCells(&d, t, v, transformed)
	} else if transformed {
		in.fillStructures(&d, t, v)
	} else {
		in.fail("the state of a chain has bounds at most, and cannot be a %s", t.Name)
	}
	d.values, d.Count = v.cells, in.InputLength(PositionInput)-d.First
	in.define(s.Target, v)
	return d
}

func (in *interpreter) coordinates(n int) []cell {
	if total := in.InputLength(PositionInput) + n; total > MaxDimension {
		in.fail("this brings the dimension to %d, past the limit of %d", total, MaxDimension)
	}
	return mapped(n, func(int) cell { return in.Input(PositionInput) })
}

func (in *interpreter) fillCells(d *declared, t *syntax.Type, v value, transformed bool) {
	lower, upper := in.bounds(t, v.shape)
	shift, multiplier := in.bound(t.Shift, v.shape, 0), in.bound(t.Multiplier, v.shape, 1)
	n := len(v.cells)
	in.at(t.Offset)
	y := in.coordinates(n)
	d.lower, d.upper, d.shift, d.multiplier = mapped(n, lower.at), mapped(n, upper.at), mapped(n, shift.at), mapped(n, multiplier.at)
	d.Coordinates, d.coordinateNames = make([]int, n), make([]string, n)
	for i := range n {
		k := i
		if v.kind == matrixKind {
			rows, columns := v.dims[len(v.dims)-2], v.dims[len(v.dims)-1]
			k = i - i%(rows*columns) + i%columns*rows + i/columns%rows
		}
		name := d.Name + subscript(v.dims, i)
		switch in.at(t.Offset); {
		case !transformed:
			v.cells[i] = y[k]
		case t.Shift != nil || t.Multiplier != nil:
			v.cells[i], name = in.affine(y[k], d.shift[i], d.multiplier[i]), "standardised("+name+")"
		default:
			v.cells[i], name = in.bounded(y[k], d.lower[i], d.upper[i]), boundedName(name, d.lower[i], d.upper[i])
		}
		d.Coordinates[i], d.coordinateNames[k] = d.First+k, name
	}
	if transformed && lower.isScalar() && lower.cells[0].Float() >= 0 {
		in.grant(positiveCells, vectorOf(v.cells))
	}
}

func boundedName(name string, lower, upper cell) string {
	hasLower, hasUpper := !math.IsInf(lower.Float(), -1), !math.IsInf(upper.Float(), 1)
	switch {
	case hasLower && hasUpper:
		return "logit(" + name + ")"
	case hasLower && lower == 0:
		return "log(" + name + ")"
	case hasLower && lower.IsNumber():
		return fmt.Sprintf("log(%s%+g)", name, -lower.Float())
	case hasLower:
		return "log(" + name + "-lower)"
	case hasUpper && upper == 0:
		return "log(-" + name + ")"
	case hasUpper && upper.IsNumber():
		return fmt.Sprintf("log(%g-%s)", upper.Float(), name)
	case hasUpper:
		return "log(upper-" + name + ")"
	}
	return name
}

func (in *interpreter) fillStructures(d *declared, t *syntax.Type, v value) {
	form := structures[t.Name]
	for e, element := range v.elements() {
		in.at(t.Offset)
		m := element.matrix()
		free := form.free(m.Rows, m.Columns)
		if free < 0 || free == 0 && t.Name == "unit_vector" {
			in.fail("a %s cannot be %v", t.Name, element.shape)
		}
		copy(element.cells, form.constrain(in, in.coordinates(free), m.Rows, m.Columns).Cells)
		in.grant(t.Name, element)

		cellName := func(k int) string { return d.Name + subscript(v.dims, e*len(element.cells)+k) }
		for k := range free {
			name := fmt.Sprintf("free(%s%s)[%d]", d.Name, subscript(v.dims[:v.arrayRank()], e), k+1)
			switch increasing := t.Name == "ordered" || t.Name == "positive_ordered"; {
			case increasing && k > 0:
				name = "log(" + cellName(k) + "-" + cellName(k-1) + ")"
			case t.Name == "ordered":
				name = cellName(0)
			case increasing:
				name = "log(" + cellName(0) + ")"
			}
			d.coordinateNames = append(d.coordinateNames, name)
		}
	}
}
