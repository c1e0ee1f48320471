package stan

import (
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// assign stores v in what target names.
func (in *interpreter) assign(target *syntax.Expr, v value) {
	if target.Kind == syntax.List && target.Text == "(" {
		if !v.is(tupleKind) || len(*v.members) != len(target.Args) {
			syntax.Fail(target.Offset, "cannot unpack %v into %d variables", v.shape, len(target.Args))
		}
		for i, member := range *v.clone().members {
			in.assign(target.Args[i], member)
		}
		return
	}
	if len(v.cells) != 1 { // it may share cells with its target
		v = v.clone()
	}
	var buffer [3]*syntax.Expr
	whole, steps := in.storage(target, buffer[:0])
	in.at(target.Offset)
	in.storeWithin(whole, selection{shape: whole.shape}, steps, one, v)
}

// storage returns the cells of a variable, or of a member of one, and appends the steps of indices that lead into them.
func (in *interpreter) storage(e *syntax.Expr, steps []*syntax.Expr) (value, []*syntax.Expr) {
	switch e.Kind {
	case syntax.Index:
		whole, steps := in.storage(e.Args[0], steps)
		return whole, append(steps, e)
	case syntax.Member:
		whole, steps := in.storage(e.Args[0], steps)
		indexed := 0
		for _, step := range steps {
			indexed += len(step.Args) - 1
		}
		return in.member(whole, e, indexed), steps
	case syntax.Name:
		if in.lookUp(e).fixed {
			syntax.Fail(e.Offset, "cannot assign to %.40q: it is an argument, a loop's variable, or from another block", e.Text)
		}
		return in.lookUp(e).value, steps
	}
	syntax.Fail(e.Offset, "only a variable, or a part of one, can be assigned to")
	panic("unreachable")
}

// store overwrites all of a variable.
func (in *interpreter) store(to, v value) {
	in.storeWithin(to, selection{shape: to.shape}, nil, one, v)
}

// storeWithin narrows the selection by each step of indices, and then writes v there if the condition holds.
func (in *interpreter) storeWithin(whole value, s selection, steps []*syntax.Expr, condition cell, v value) {
	if whole.kind == tupleKind && v.kind == tupleKind && len(*whole.members) == len(*v.members) {
		for i, member := range *whole.members {
			in.storeWithin(member, selection{shape: member.shape}, steps, condition, (*v.members)[i])
		}
		return
	}
	if len(steps) > 0 {
		indices := make([]axisIndex, len(steps[0].Args)-1)
		in.readIndices(indices, s.shape, steps[0])
		in.alternatives(s.shape, indices, condition, func(condition cell, inner selection) {
			in.storeWithin(whole, s.narrowed(inner), steps[1:], condition, v)
		})
		return
	}
	switch {
	case !s.same(v.shape) || s.kind == tupleKind:
		in.fail("cannot assign %v to %v", v.shape, s.shape)
	case s.integer && !v.integer:
		in.fail("cannot assign a real to an integer")
	}
	in.spend(len(v.cells))
	for i, x := range v.cells {
		place := &whole.cells[s.position(i)]
		in.write(place, in.Select(condition, x, *place))
	}
}

// narrowed returns the cells that inner picks from those of s.
func (s selection) narrowed(inner selection) selection {
	if s.positions == nil && inner.positions == nil {
		inner.start += s.start
		return inner
	}
	positions := make([]int, count(inner.dims))
	for i := range positions {
		positions[i] = s.position(inner.position(i))
	}
	return selection{shape: inner.shape, positions: positions}
}
