package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// An axisIndex is one position, which drops its axis, or a list of them. They count from 0.
type axisIndex struct {
	position int
	list     []int // not nil, if it is a list
	unknown  cell  // not 0, if the position depends on a parameter or a draw
}

// A selection is some cells of a value: those at positions, or else a run from start.
type selection struct {
	shape
	start     int
	positions []int
}

func (s selection) position(i int) int {
	if s.positions != nil {
		return s.positions[i]
	}
	return s.start + i
}

func (s selection) of(v value) value {
	if s.positions == nil {
		return value{shape: s.shape, cells: v.cells[s.start:][:count(s.dims)]}
	}
	cells := make([]cell, len(s.positions))
	for i, position := range s.positions {
		cells[i] = v.cells[position]
	}
	return value{shape: s.shape, cells: cells}
}

func (in *interpreter) index(e *syntax.Expr) value {
	v := in.evaluate(e.Args[0])
	var buffer [3]axisIndex
	indices := slices.Grow(buffer[:0], len(e.Args)-1)[:len(e.Args)-1]
	in.readIndices(indices, v.shape, e)
	if v.kind == tupleKind || slices.ContainsFunc(indices, axisIndex.isUnknown) {
		return in.pick(v, append([]axisIndex(nil), indices...)) // a copy keeps the buffer off the heap
	}
	return in.choose(v.shape, indices).of(v)
}

func (i axisIndex) isUnknown() bool { return i.unknown != 0 }

// pick indexes any value, by any indices.
func (in *interpreter) pick(v value, indices []axisIndex) value {
	known := slices.Clone(indices)
	for axis := range known {
		known[axis].unknown = 0
	}
	s := in.choose(v.shape, known)
	switch {
	case v.kind == tupleKind:
		return v.mapMembers(s.dims, func(_ int, member value) value { return in.pick(member, indices) })
	case !slices.ContainsFunc(indices, axisIndex.isUnknown):
		return s.of(v)
	}
	result := in.generate(s.shape, func(int) cell { return notANumber })
	in.alternatives(v.shape, indices, one, func(condition cell, s selection) { result = in.merge(condition, s.of(v), result) })
	return result
}

// readIndices fills in the indices of e, for a value of that shape.
func (in *interpreter) readIndices(indices []axisIndex, s shape, e *syntax.Expr) {
	switch in.offset = e.Offset; {
	case s.isScalar() && in.formula && e.Args[0].Text == "x":
		in.fail("a number cannot be indexed; give a dimension (--dim) to make x a vector")
	case len(s.dims) == 0:
		in.fail("%v cannot be indexed", s)
	case len(e.Args)-1 > len(s.dims):
		syntax.Fail(e.Args[1+len(s.dims)].Offset, "too many indices for %v", s)
	}
	for axis, written := range e.Args[1:] {
		indices[axis] = in.axisIndex(written, s.dims[axis])
	}
	in.at(e.Offset)
}

func (in *interpreter) axisIndex(e *syntax.Expr, size int) axisIndex {
	if e.Kind == syntax.Range {
		bounds := [2]int{1, size}
		for i, bound := range e.Args {
			if bound != nil {
				bounds[i] = in.evaluateWhole(bound, "the index")
			}
		}
		in.offset = e.Offset
		return in.span(bounds[0], bounds[1], size)
	}
	v := in.evaluate(e)
	in.offset = e.Offset
	in.mustBeInteger(v, "the index")
	switch {
	case v.isScalar() && !v.cells[0].IsNumber() && !in.formula:
		in.demandAbove([]cell{v.cells[0], in.Sub(number(size+1), v.cells[0])}, 0, "index")
		return axisIndex{unknown: v.cells[0]}
	case v.isScalar():
		return axisIndex{position: in.within(in.whole(v.cells[0], "the index"), size)}
	case !v.isList():
		in.fail("the index must be an integer or a flat array of them, not %v", v.shape)
	}
	list := make([]int, len(v.cells))
	for i, x := range v.cells {
		list[i] = in.within(in.whole(x, "the index"), size)
	}
	return axisIndex{list: list}
}

// within checks an index that counts from 1, and returns it counted from 0.
func (in *interpreter) within(index, size int) int {
	if index < 1 || index > size {
		in.fail("the index is %d, outside 1 to %d", index, size)
	}
	return index - 1
}

// span is the index first:last.
func (in *interpreter) span(first, last, size int) axisIndex {
	if last < first {
		return axisIndex{list: []int{}}
	}
	index := axisIndex{list: graph.Span(in.within(first, size), in.within(last, size)+1)}
	in.spend(len(index.list))
	return index
}

// choose returns the cells that known indices pick from a value of that shape.
func (in *interpreter) choose(from shape, indices []axisIndex) selection {
	s, singles := selection{shape: from}, 0
	for axis, index := range indices {
		if index.list != nil {
			continue
		}
		if own := axis - from.arrayRank(); own == 1 || own == 0 && from.kind == rowKind {
			s.kind &^= rowKind
		} else if own == 0 {
			s.kind &^= vectorKind
		}
		if singles == axis {
			s.start, singles = s.start*from.dims[axis]+index.position, singles+1
		}
	}
	if singles == len(indices) {
		s.dims = from.dims[singles:]
		s.start *= count(s.dims)
		return s
	}

	s.dims, s.positions = nil, []int{s.start}
	for axis := singles; axis < len(from.dims); axis++ {
		var list []int
		if axis >= len(indices) {
			list = graph.Span(0, from.dims[axis])
		} else if list = indices[axis].list; list == nil {
			list = []int{indices[axis].position}
		}
		if axis >= len(indices) || indices[axis].list != nil {
			s.dims = append(s.dims, len(list))
		}
		in.spend(len(s.positions), len(list))
		positions := make([]int, 0, len(s.positions)*len(list))
		for _, outer := range s.positions {
			for _, inner := range list {
				positions = append(positions, outer*from.dims[axis]+inner)
			}
		}
		s.positions = positions
	}
	return s
}

// alternatives visits each selection that the indices may make, with the condition under which they do.
func (in *interpreter) alternatives(from shape, indices []axisIndex, condition cell, visit func(cell, selection)) {
	axis := slices.IndexFunc(indices, axisIndex.isUnknown)
	if axis < 0 {
		visit(condition, in.choose(from, indices))
		return
	}
	in.spend(from.dims[axis])
	for position := range from.dims[axis] {
		fixed := slices.Clone(indices)
		fixed[axis] = axisIndex{position: position}
		matches := in.Apply(comparisons["=="], indices[axis].unknown, number(position+1))
		in.alternatives(from, fixed, in.Select(condition, matches, 0), visit)
	}
}
