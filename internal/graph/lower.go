package graph

import "math/big"

// Lower rewrites Pow and Logistic in terms of operations that have kernels.
func Lower(outputs []*Node) []*Node {
	return Map(outputs, memoize(func(self func(*Node) *Node, n *Node) *Node {
		switch n.Op {
		case Pow:
			return lowerPower(self(n.Args[0]), n.Rat)
		case Logistic:
			u := self(n.Args[0])
			small := u.Abs().Neg().Exp()
			return u.Select(u.Number(1), small).Div(small.Plus(1))
		}
		return n.rebuild(self)
	}))
}

func lowerPower(base *Node, exponent *big.Rat) *Node {
	if k := exponent.Num(); k.BitLen() <= 4 {
		switch exponent.Denom().String() {
		case "2":
			return base.Sqrt().wholePower(k.Int64())
		case "4":
			return base.Sqrt().Sqrt().wholePower(k.Int64())
		}
	}
	return base.Log().Mul(base.graph.Exact(exponent)).Exp()
}
