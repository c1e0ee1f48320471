package stan

import (
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/syntax"
)

// plainKinds holds the types without a structure.
var plainKinds = map[string]kind{"int": scalarKind, "real": scalarKind, "vector": vectorKind, "row_vector": rowKind, "matrix": matrixKind, "tuple": tupleKind}

func kindOf(t *syntax.Type) kind {
	if k, plain := plainKinds[t.Name]; plain {
		return k
	}
	return structures[t.Name].kind
}

// writtenSizes has an expression for each axis. A square matrix is declared with one size.
func writtenSizes(t *syntax.Type) []*syntax.Expr {
	if len(t.Sizes) < kindOf(t).axes() {
		return slices.Concat(t.ArraySizes, t.Sizes, t.Sizes)
	}
	return slices.Concat(t.ArraySizes, t.Sizes)
}

func (in *interpreter) shapeOf(t *syntax.Type) shape {
	s := shape{kind: kindOf(t), integer: t.Name == "int"}
	for _, size := range writtenSizes(t) {
		s.dims = append(s.dims, in.size(number(in.evaluateWhole(size, "a size"))))
	}
	if in.at(t.Offset); s.kind == tupleKind && in.block == syntax.Data {
		in.fail("a tuple in the data block is not supported: give each member a name of its own")
	}
	return s
}

// define brings a name into scope.
func (in *interpreter) define(name *syntax.Expr, v value) *variable {
	if in.frame.variables[name.Slot] != nil {
		syntax.Fail(name.Offset, "%.40q is already declared", name.Text)
	}
	in.frame.variables[name.Slot] = &variable{value: v, name: name.Text}
	return in.frame.variables[name.Slot]
}

// undefined returns a variable as Stan leaves it before it is assigned. A member of an array of tuples has outer sizes.
func (in *interpreter) undefined(t *syntax.Type, outer ...int) value {
	s, filler := in.shapeOf(t), notANumber
	if outer != nil {
		s.dims = slices.Concat(outer, s.dims)
	}
	if s.kind == tupleKind {
		members := make([]value, len(t.Members))
		for i, member := range t.Members {
			members[i] = in.undefined(member, s.dims...)
		}
		return value{shape: s, members: &members}
	}
	if s.integer {
		filler = number(math.MinInt32)
	}
	return in.generate(s, func(int) cell { return filler })
}

func (in *interpreter) declareLocal(s *syntax.Statement) {
	v := in.undefined(s.Type)
	if s.Value != nil {
		initial, guards := in.evaluate(s.Value), in.guards
		in.at(s.Offset)
		in.guards = 0 // a new variable has no value to go back to
		in.store(v, initial)
		in.guards = guards
	}
	in.define(s.Target, v)
}

// bound evaluates one of a type's bounds, which is a number or has the variable's shape. A missing one is fallback.
func (in *interpreter) bound(e *syntax.Expr, s shape, fallback float64) value {
	if e == nil {
		return in.scalar(number(fallback))
	}
	v := in.evaluate(e)
	in.offset = e.Offset
	switch own := s.dims[s.arrayRank():]; {
	case v.isScalar(), v.same(s):
		return v
	case v.is(s.kind) && slices.Equal(v.dims, own):
		return in.generate(s, func(i int) cell { return v.cells[i%len(v.cells)] })
	}
	in.fail("this bound is %v, and the variable is %v", v.shape, s)
	panic("unreachable")
}

func (in *interpreter) bounds(t *syntax.Type, s shape) (lower, upper value) {
	return in.bound(t.Lower, s, math.Inf(-1)), in.bound(t.Upper, s, math.Inf(1))
}

// validate holds a variable to the constraints of its type. The subject names cell i for a message.
func (in *interpreter) validate(t *syntax.Type, v value, subject func(i int) string) {
	if v.kind == tupleKind {
		name, _, _ := strings.Cut(subject(0), "[")
		eachLeaf(t, v, "", func(t *syntax.Type, leaf value, suffix string) {
			in.validate(t, leaf, func(i int) string { return name + suffix + subscript(leaf.dims, i) })
		})
		return
	}
	lower, upper := in.bounds(t, v.shape)
	for _, side := range []struct {
		written        *syntax.Expr
		limit          value
		operator, name string
	}{{t.Lower, lower, ">=", "below its lower"}, {t.Upper, upper, "<=", "above its upper"}} {
		if side.written == nil {
			continue
		}
		in.at(side.written.Offset)
		holds := comparisons[side.operator]
		for i, x := range v.cells {
			if limit := side.limit.at(i); !math.IsInf(limit.Float(), 0) && !in.require(in.Apply(holds, x, limit)) {
				in.reject("%s is %g, %s bound of %g", subject(i), x.Float(), side.name, limit.Float())
			}
		}
	}
	if _, structured := structures[t.Name]; structured {
		for k, element := range v.elements() {
			in.at(t.Offset)
			in.demand(t.Name, element, func() string { return subject(k * len(element.cells)) })
		}
	}
}

// require makes the density zero where a condition on the parameters is not positive. It returns false for a known one that is not.
func (in *interpreter) require(condition cell) bool {
	if x, known := in.Known(condition); known {
		return x > 0
	}
	in.target = append(in.target, in.Select(condition, 0, zeroDensity))
	return true
}
