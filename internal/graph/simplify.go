package graph

import "math/big"

// foldLimit is the size in bits past which constants stay expressions.
const foldLimit = 4096

func (n *Node) isRational() bool { return n.Op == Const && n.Rat != nil }

func (n *Node) foldable() bool {
	return n.isRational() && n.Rat.Num().BitLen()+n.Rat.Denom().BitLen() < foldLimit
}

// Is reports whether every element of n is the literal x, a small whole number.
func (n *Node) Is(x float64) bool {
	n = n.withoutRepeat()
	return n.isRational() && n.Rat.IsInt() && n.Values[0] == x
}

// simplify returns a simpler form of op(args), or nil. Every rule is an
// identity of exact arithmetic; a literal argument of Add or Mul comes first.
func simplify(op Op, args []*Node) *Node {
	a := args[0]
	switch op {
	case Add:
		return simplifySum(a, args[1])
	case Mul:
		return simplifyProduct(a, args[1])
	case Div:
		if b := args[1]; b.foldable() && !b.Is(0) {
			return a.Mul(a.graph.Exact(new(big.Rat).Inv(b.Rat)))
		}
		if a.Is(0) && !args[1].Is(0) {
			return a
		}
	case Neg:
		switch {
		case a.isRational():
			return a.graph.Exact(new(big.Rat).Neg(a.Rat))
		case a.Op == Const:
			return a.Number(-a.Values[0])
		case a.Op == Neg:
			return a.Args[0]
		case a.Op == Mul && a.Args[0].isRational():
			return a.Args[0].Neg().Mul(a.Args[1])
		}
	case Abs:
		switch {
		case a.signs&negative == 0:
			return a
		case a.signs&positive == 0:
			return a.Neg()
		case a.Op == Neg:
			return a.Args[0].Abs()
		}
	case Sqrt:
		if a.Op == Mul && a.Args[0] == a.Args[1] {
			return a.Args[0].Abs()
		}
		if a.Is(0) || a.Is(1) {
			return a
		}
	case Exp, Cos:
		if a.Is(0) {
			return a.Number(1)
		}
	case Expm1, Log1p, Sin, Atan:
		if a.Is(0) {
			return a
		}
	case Log:
		if a.Is(1) {
			return a.Number(0)
		}
	case Select:
		switch {
		case a.isRational() && a.signs == positive, args[1] == args[2]:
			return args[1]
		case a.signs&positive == 0:
			return args[2]
		}
		return selectOnIndicator(a, args[1], args[2])
	}
	return nil
}

// selectOnIndicator reads the condition behind one that only chooses between two literals.
func selectOnIndicator(condition, then, otherwise *Node) *Node {
	core := condition
	if core.Op == Gather {
		core = core.Args[0]
	}
	if core.Op != Select || !core.Args[1].isRational() || !core.Args[2].isRational() {
		return nil
	}
	inner := core.Args[0]
	if core != condition {
		inner = inner.Gather(condition.Index)
	}
	return inner.Select(core.Args[1].Select(then, otherwise), core.Args[2].Select(then, otherwise))
}

func simplifySum(a, b *Node) *Node {
	switch {
	case a.Is(0):
		return b
	case b.Is(0):
		return a
	case a.foldable() && b.foldable():
		return a.graph.Exact(new(big.Rat).Add(a.Rat, b.Rat))
	case a.Op != Const && (a.Op == Neg && a.Args[0] == b || b.Op == Neg && b.Args[0] == a):
		return a.Number(0)
	}
	return nil
}

func simplifyProduct(a, b *Node) *Node {
	switch {
	case a.Is(0), b.Is(1):
		return a
	case b.Is(0), a.Is(1):
		return b
	case a.foldable() && b.foldable():
		return a.graph.Exact(new(big.Rat).Mul(a.Rat, b.Rat))
	case a.Is(-1):
		return b.Neg()
	case a.foldable() && b.Op == Mul && b.Args[0].foldable():
		return a.Mul(b.Args[0]).Mul(b.Args[1])
	case a.Op == Neg:
		return a.Args[0].Mul(b).Neg()
	case b.Op == Neg:
		return a.Mul(b.Args[0]).Neg()
	case a == b && a.Op == Abs:
		return a.Args[0].Square()
	}
	return nil
}
