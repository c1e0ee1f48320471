package graph

import "math"

// Epsilon is the relative error of one float64 operation.
const Epsilon = 0x1p-53

// RoundingError returns a first-order bound on the absolute error of output,
// when each operation, constant and input is rounded to 53 bits. With underflow
// it also allows for results below the range of float64. An overflow on the way
// makes the bound infinite or NaN. It takes the branches as right: see [BranchDoubt].
func RoundingError(output *Node, underflow bool) *Node {
	return roundingErrors(underflow)(output).Times(Epsilon)
}

// BranchDoubt is NaN where rounding, overflow or underflow may have changed the
// sign of a condition within n, and 0 elsewhere. A tie is harmless between small
// branches that agree to their rounding. Nodes are read through evaluate.
func BranchDoubt(n *Node, evaluate func(*Node) *Node) *Node {
	doubt, errorOf := n.Number(0), roundingErrors(true)
	for _, m := range Order(n) {
		if m.Op == Select && m.Args[0].variable {
			condition := evaluate(m.Args[0])
			slack := errorOf(condition)
			then, otherwise := evaluate(m.Args[1]), evaluate(m.Args[2])
			blur := errorOf(then).Add(errorOf(otherwise)).Times(4 * Epsilon).Plus(0x1p-1000)
			matters := blur.Smaller(n.Number(1e-9).Sub(blur)).Sub(then.Sub(otherwise).Abs()).Select(n.Number(0), n.Number(math.NaN()))
			unsure := condition.Abs().Times(1/Epsilon).Sub(slack).Select(n.Number(0), matters)
			doubt = doubt.Add(slack.Select(unsure, slack).Sum())
		}
	}
	return doubt
}

// BoundedIfFinite is in [0, 1] for a finite n of any size, and NaN otherwise.
func BoundedIfFinite(n *Node) *Node { return n.Abs().Div(n.Abs().Plus(1)) }

// roundingErrors gives the bound for any node, in units of Epsilon.
func roundingErrors(underflow bool) func(*Node) *Node {
	return memoize(func(self func(*Node) *Node, n *Node) *Node {
		own := n.Abs()
		switch n.Op {
		case Const:
			if !n.isRational() || n.Rat.IsInt() && n.Rat.Num().BitLen() <= 53 {
				return n.Number(0)
			}
		case Gather, Concat:
			return n.rebuild(self)
		case Scatter:
			return self(n.Args[0]).Add(n.Args[0].Abs()).Scatter(n.Index, n.Len)
		case Select:
			return n.Args[0].Select(self(n.Args[1]), self(n.Args[2]))
		case Call:
			return n.callError(self(n.Args[0]))
		case Neg, Abs:
			return self(n.Args[0])
		}
		if underflow && n.Op != Add {
			own = own.Plus(0x1p-1022)
		}
		for i, arg := range n.Args {
			switch slope := n.partial(i).Abs(); n.Op {
			case LogAddExp: // a term of −∞ has no weight
				own = own.Add(slope.timesUnlessZero(self(arg)))
			case Sqrt, Pow: // the slope at an exact 0 is infinite
				own = own.Add(self(arg).timesUnlessZero(slope))
			default:
				own = own.Add(slope.Mul(self(arg)))
			}
		}
		return own
	})
}
