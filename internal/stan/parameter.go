package stan

import (
	"fmt"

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
	// Coordinates has the coordinate of each cell. It is nil for a tuple, a simplex or another structure.
	Coordinates []int
	// Lower and Upper are the bounds of each cell, and are nil for a structure.
	Lower, Upper *graph.Node

	shift, multiplier *graph.Node
	subscripts        []string // of a tuple's cells
}

// Subscript writes the indices of cell i, such as [2,1], or [2].1 in a tuple.
func (p Parameter) Subscript(i int) string {
	if p.subscripts != nil {
		return p.subscripts[i]
	}
	return subscript(p.Dims, i)
}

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
	v := in.undefined(s.Type)
	d := declared{Parameter: Parameter{Name: s.Target.Text, Dims: v.dims, First: in.InputLength(PositionInput)}}
	if v.kind != tupleKind {
		in.fill(&d, s.Type, v, transformed)
	} else if transformed {
		eachLeaf(s.Type, v, "", func(t *syntax.Type, leaf value, suffix string) {
			part := declared{Parameter: Parameter{Name: d.Name + suffix}}
			in.fill(&part, t, leaf, true)
			d.values, d.coordinateNames = append(d.values, leaf.cells...), append(d.coordinateNames, part.coordinateNames...)
			for i := range leaf.cells {
				d.subscripts = append(d.subscripts, suffix+subscript(leaf.dims, i))
			}
		})
	} else {
		in.fail("the state of a chain cannot be a tuple")
	}
	d.Count = in.InputLength(PositionInput) - d.First
	in.define(s.Target, v)
	return d
}

func (in *interpreter) fill(d *declared, t *syntax.Type, v value, transformed bool) {
	in.offset, d.values = t.Offset, v.cells
	switch _, structured := structures[t.Name]; {
	case v.integer:
		in.fail("a parameter cannot be an integer")
	case !structured:
		in.fillCells(d, t, v, transformed)
	case transformed:
		in.fillStructures(d, t, v)
	default:
		in.fail("the state of a chain has bounds at most, and cannot be a %s", t.Name)
	}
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
	hasLower, hasUpper := areFinite(lower, upper)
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
	for e, element := range v.elements() {
		in.at(t.Offset)
		free := in.countFree(t.Name, element)
		in.constrain(t.Name, element, in.coordinates(free))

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
