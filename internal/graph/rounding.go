package graph

// Epsilon is the relative error of one float64 operation.
const Epsilon = 0x1p-53

// RoundingError returns a first-order bound on the absolute error of output,
// when each operation, constant and input is rounded to 53 bits. With underflow
// it also allows for results below the range of float64. An overflow on the way
// makes the bound infinite or NaN.
func RoundingError(output *Node, underflow bool) *Node {
	none := output.Number(0)
	return memoize(func(self func(*Node) *Node, n *Node) *Node {
		own := n.Abs()
		switch n.Op {
		case Const:
			if !n.isRational() || n.Rat.IsInt() && n.Rat.Num().BitLen() <= 53 {
				return none
			}
		case Gather, Concat:
			return n.rebuild(self)
		case Scatter:
			return self(n.Args[0]).Add(n.Args[0].Abs()).Scatter(n.Index, n.Len)
		case Select:
			return n.Args[0].Select(self(n.Args[1]), self(n.Args[2]))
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
	})(output).Times(Epsilon)
}
