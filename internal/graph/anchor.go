package graph

import "fmt"

// An Anchor evaluates an expression near a far point without cancellation.
//
// The position is the anchor plus a float64 offset. The values of some nodes at
// the anchor are computed once, in high precision, and become inputs of the
// derived graphs. An Anchor is for one goroutine.
type Anchor struct {
	position *Node
	careful  map[*Node]bool // the nodes of the expression
	inputs   map[*Node]*Node
	sources  map[*Node]*Node
}

// NewAnchor prepares to evaluate expression, a function of the input position.
func NewAnchor(expression, position *Node) *Anchor {
	a := &Anchor{position, map[*Node]bool{}, map[*Node]*Node{}, map[*Node]*Node{}}
	for _, n := range Order(expression) {
		a.careful[n] = true
		switch n.Op { // and what their derivatives need
		case LogAddExp:
			a.careful[n.lead()] = true
		case Sin, Cos:
			a.careful[Apply(Sin, n.Args[0])], a.careful[Apply(Cos, n.Args[0])] = true, true
		}
	}
	return a
}

// Source returns the node whose value at the anchor an input must hold, or nil
// if the input is not one of the anchor's.
func (a *Anchor) Source(input *Node) *Node { return a.sources[input] }

// Position returns the input that holds the anchor itself.
func (a *Anchor) Position() *Node { return a.value(a.position) }

// value is n at the anchor.
func (a *Anchor) value(n *Node) *Node {
	switch {
	case n.IsConstant():
		return n
	case n.Op == Gather, n.Op == Neg, n.Op == Abs:
		return n.rebuild(a.value)
	}
	if a.inputs[n] == nil {
		a.inputs[n] = n.graph.Input(fmt.Sprintf("anchor %x", n.hash), n.Len)
		a.sources[a.inputs[n]] = n
	}
	return a.inputs[n]
}

// A Place is the anchor plus an offset.
type Place struct {
	anchor *Anchor
	offset *Node
	value  func(*Node) *Node
}

// At returns the place at that offset.
func (a *Anchor) At(offset *Node) *Place {
	p := &Place{anchor: a, offset: offset}
	var shift func(*Node) *Node // from the anchor to here
	p.value = memoize(func(self func(*Node) *Node, n *Node) *Node {
		switch {
		case n.IsConstant():
			return n
		case n == a.position:
			return a.value(n).Add(offset)
		}
		switch u := n.Args[0]; n.Op {
		case Exp: // unless it underflowed at the anchor
			return a.value(n).Select(a.value(n).Mul(shift(u).Exp()), n.rebuild(self))
		case Sin, Cos:
			return a.value(n).Add(shift(n))
		case Log:
			if u.Op == Add && u.Args[0].Is(1) {
				return self(u.Args[1]).Log1p()
			}
		case Add, Scatter:
			direct := n.rebuild(self)
			if !(u.signs | n.Args[len(n.Args)-1].signs).canCancel() {
				return direct
			}
			// A sum loses digits in proportion to its terms: add up the smaller ones.
			size := n.rebuild(func(term *Node) *Node { return self(term).Abs() })
			shiftedSize := n.rebuild(func(term *Node) *Node { return shift(term).Abs() }).Add(a.value(n).Abs())
			return size.Sub(shiftedSize).Select(a.value(n).Add(shift(n)), direct)
		}
		return n.rebuild(self)
	})
	shift = increments(a.position, offset, a.value, p.value)
	return p
}

// Evaluate returns n at the place. Sums are guarded against cancellation
// within the anchor's expression, but not in the rest of n.
func (p *Place) Evaluate(n *Node) *Node {
	return memoize(func(self func(*Node) *Node, n *Node) *Node {
		if p.anchor.careful[n] {
			return p.value(n)
		}
		return n.rebuild(self)
	})(n)
}

// Rough returns n at the place, without guarding its outermost sum. That spares
// the anchor from computing each term, where only finiteness is asked.
func (p *Place) Rough(n *Node) *Node {
	return memoize(func(self func(*Node) *Node, n *Node) *Node {
		if n.Op == Add || n.Op == Neg || n.Op == Scatter || n.Op == Mul && n.Args[0].IsConstant() {
			return n.rebuild(self)
		}
		return p.value(n)
	})(n)
}

// Move returns the place one step on, and the change in n over that step.
func (p *Place) Move(step, n *Node) (end *Place, change *Node) {
	end = p.anchor.At(p.offset.Add(step))
	return end, increments(p.anchor.position, step, p.value, end.value)(n)
}
