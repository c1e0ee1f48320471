package graph

import (
	"slices"
	"sync/atomic"
)

// Span returns the indices from, from + 1, …, to − 1.
func Span(from, to int) []int {
	index := make([]int, to-from)
	for i := range index {
		index[i] = from + i
	}
	return index
}

func isIdentity(index []int) bool {
	for i, place := range index {
		if place != i {
			return false
		}
	}
	return true
}

// invert returns the inverse of a permutation, or nil if a place is taken twice.
func invert(index []int) []int {
	inverse := slices.Repeat([]int{-1}, len(index))
	for i, place := range index {
		if inverse[place] >= 0 {
			return nil
		}
		inverse[place] = i
	}
	return inverse
}

var sharedZeros atomic.Pointer[[]int]

// zeros returns the index of a repeat or a sum. Nodes share it, and nothing writes to it.
func zeros(length int) []int {
	index := sharedZeros.Load()
	if index == nil || len(*index) < length {
		index = new(make([]int, 2*length))
		sharedZeros.Store(index)
	}
	return (*index)[:length:length]
}

// Repeat returns a scalar that many times. An array must have that length already.
func (n *Node) Repeat(length int) *Node {
	if n.Len == length {
		return n
	}
	if n.Len != 1 {
		panic("graph: only a scalar can be repeated")
	}
	return n.graph.intern(Node{Op: Gather, Args: []*Node{n}, Len: length, Index: zeros(length)})
}

func (n *Node) withoutRepeat() *Node {
	if n.Op == Gather && n.Args[0].Len == 1 {
		return n.Args[0]
	}
	return n
}

// At returns element i, counted from 0.
func (n *Node) At(i int) *Node {
	if n.Len == 1 {
		return n
	}
	return n.Gather([]int{i})
}

// Gather returns the elements at the given indices.
func (n *Node) Gather(index []int) *Node {
	switch {
	case n.Len == 1:
		return n.Repeat(len(index))
	case len(index) == n.Len && isIdentity(index):
		return n
	case n.Op == Gather:
		return n.Args[0].Gather(pick(n.Index, index))
	case n.Op == Data:
		return n.graph.Data(pick(n.Values, index))
	case n.Op == Concat && len(n.Args) == n.Len && len(index) <= n.Len:
		return Join(pick(n.Args, index)...)
	case n.Op == Concat && len(index) == 1:
		i := index[0]
		for _, part := range n.Args {
			if i < part.Len {
				return part.At(i)
			}
			i -= part.Len
		}
	}
	return n.graph.intern(Node{Op: Gather, Args: []*Node{n}, Len: len(index), Index: index})
}

func pick[T any](values []T, index []int) []T {
	picked := make([]T, len(index))
	for i, j := range index {
		picked[i] = values[j]
	}
	return picked
}

// Scatter adds element i of n to place index[i] of an array of zeros.
func (n *Node) Scatter(index []int, length int) *Node { return n.scatter(Scatter, index, length) }

func (n *Node) scatter(op Op, index []int, length int) *Node {
	if len(index) == length {
		if inverse := invert(index); inverse != nil {
			return n.Gather(inverse)
		}
	}
	switch {
	case op == Scatter && n.Is(0):
		return n.Number(0).Repeat(length)
	case op == Scatter && length == 1 && n.withoutRepeat() != n:
		return n.withoutRepeat().Times(float64(n.Len))
	}
	return n.graph.intern(Node{Op: op, Args: []*Node{n}, Len: length, Index: index})
}

// Sum returns the sum of the elements.
func (n *Node) Sum() *Node { return n.Scatter(zeros(n.Len), 1) }

// Join returns the elements of the parts, one after another.
func Join(parts ...*Node) *Node {
	if len(parts) == 1 {
		return parts[0]
	}
	joined := Node{Op: Concat, Args: parts}
	var literals []float64
	for _, part := range parts {
		joined.Len += part.Len
		if x := part.Values; len(literals) == joined.Len-1 && part.isRational() && x[0]-x[0] == 0 && Decimal(x[0]).Cmp(part.Rat) == 0 {
			literals = append(literals, x[0])
		}
	}
	if len(literals) == joined.Len {
		return parts[0].graph.Data(literals)
	}
	return parts[0].graph.intern(joined)
}

// Fold combines the elements in pairs, and those in pairs, down to a scalar.
func (n *Node) Fold(combine func(a, b *Node) *Node) *Node {
	if n.Len == 1 {
		return n
	}
	half := n.Len / 2
	folded := combine(n.Gather(Span(0, half)), n.Gather(Span(half, 2*half))).Fold(combine)
	if n.Len%2 == 1 {
		return combine(folded, n.At(n.Len-1))
	}
	return folded
}
