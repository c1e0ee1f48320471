package stan

import (
	"slices"
	"strconv"

	"github.com/fluidlim/fluidlim/internal/syntax"
)

// An array of tuples is held as a tuple of arrays: each member's sizes start with the array's.

func tupleOf(members ...value) value { return value{shape: shape{kind: tupleKind}, members: &members} }

// mapMembers returns the tuples of that array's sizes whose members f gives.
func (v value) mapMembers(dims []int, f func(i int, member value) value) value {
	members := make([]value, len(*v.members))
	for i, member := range *v.members {
		members[i] = f(i, member)
	}
	return value{shape: shape{kind: tupleKind, dims: dims}, members: &members}
}

// likeTuples reports whether both are tuples of one length, or arrays of them of the same sizes.
func likeTuples(a, b value) bool {
	return a.kind == tupleKind && a.same(b.shape) && len(*a.members) == len(*b.members)
}

// member picks from a tuple. For an array of them, indexed is the number of indices that came before.
func (in *interpreter) member(v value, e *syntax.Expr, indexed int) value {
	position, _ := strconv.Atoi(e.Text)
	if v.kind != tupleKind || len(v.dims) != indexed || position < 1 || position > len(*v.members) {
		syntax.Fail(e.Offset, "%v has no member %.20s", v.shape, e.Text)
	}
	return (*v.members)[position-1]
}

// arrayOfTuples joins them member by member.
func (in *interpreter) arrayOfTuples(tuples []value) value {
	first := tuples[0]
	if slices.ContainsFunc(tuples, func(v value) bool { return !likeTuples(first, v) }) {
		in.fail("this list mixes a tuple with another type")
	}
	return first.mapMembers(append([]int{len(tuples)}, first.dims...), func(i int, _ value) value {
		column := make([]value, len(tuples))
		for k, tuple := range tuples {
			column[k] = (*tuple.members)[i]
		}
		return in.list("{", column)
	})
}

// eachLeaf visits the members that are no tuples in Stan's order, each with its type and a suffix such as [2].1.
func eachLeaf(t *syntax.Type, v value, suffix string, visit func(t *syntax.Type, leaf value, suffix string)) {
	if v.kind != tupleKind {
		visit(t, v, suffix)
		return
	}
	for i, tuple := range v.tuples() {
		for k, member := range *tuple.members {
			eachLeaf(t.Members[k], member, suffix+subscript(v.dims, i)+"."+strconv.Itoa(k+1), visit)
		}
	}
}

// tuples lists those of an array, with the last index running fastest, or v itself.
func (v value) tuples() (list []value) {
	if len(v.dims) == 0 {
		return []value{v}
	}
	for i := range v.dims[0] {
		list = append(list, v.element(i).tuples()...)
	}
	return list
}
