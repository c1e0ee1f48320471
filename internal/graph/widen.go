package graph

import (
	"math"
	"math/big"
)

// An extended number is mantissa·2^exponent, with a whole exponent up to 2⁵².
// Zero has an exponent near −2⁸⁰, so that it loses every alignment.
type extended struct {
	mantissa, exponent *Node
	slack              int // an ordinary mantissa lies within 2^±slack
}

// maxSlack leaves room for a product of two mantissas in the kernels' range.
const maxSlack = 100

// ExponentInput names the input that holds the binary exponents of a wide input.
func ExponentInput(input *Node) *Node { return input.graph.Input(input.Name+" exponent", input.Len) }

// Widen rewrites the outputs so that nothing overflows or underflows on the
// way to them. An input for which isWide holds is then read as a mantissa, and
// scaled by its [ExponentInput].
func Widen(outputs []*Node, isWide func(input *Node) bool) []*Node {
	// Steps and offsets, the sums of modest multiples of narrow inputs, stay as they are.
	tame := memoize(func(self func(*Node) bool, n *Node) bool {
		switch n.Op {
		case Input:
			return !isWide(n)
		case Const, Pi, Data:
			return n.Op != Const || !n.isRational() || n.Rat.Num().BitLen()+n.Rat.Denom().BitLen() < 400
		case Mul:
			return (n.Args[0].Args == nil && n.Args[0].IsConstant() || n.Args[1].Op == Data) && self(n.Args[0]) && self(n.Args[1])
		case Add, Neg, Gather, Scatter, Concat:
			for _, arg := range n.Args {
				if !self(arg) {
					return false
				}
			}
			return true
		}
		return false
	})
	widen := memoize(func(self func(*Node) extended, n *Node) extended {
		switch {
		case tame(n):
			return extend(n)
		case n.Op == Input:
			return extended{n, ExponentInput(n), maxSlack}.normalized()
		case n.Op == Const:
			x := new(big.Float).SetPrec(53).SetRat(n.Rat)
			exponent := x.MantExp(x)
			mantissa, _ := x.Float64()
			return extended{n.Number(mantissa), n.Number(float64(exponent)), 1}
		}
		return widenOperation(n, self)
	})
	return Map(Lower(outputs), func(n *Node) *Node {
		if tame(n) {
			return n
		}
		return widen(n).narrow()
	})
}

func widenOperation(n *Node, widen func(*Node) extended) extended {
	args := Map(n.Args, widen)
	x, y := args[0], args[len(args)-1]
	switch n.Op {
	case Gather, Concat:
		moved := extended{
			mantissa: n.rebuild(func(arg *Node) *Node { return widen(arg).mantissa }),
			exponent: n.rebuild(func(arg *Node) *Node { return widen(arg).exponent }),
		}
		for _, arg := range args {
			moved.slack = max(moved.slack, arg.slack)
		}
		return moved
	case Scatter:
		top := x.exponent.scatter(ScatterMax, n.Index, n.Len)
		aligned := Apply(Ldexp, x.mantissa, x.exponent.Sub(top.Gather(n.Index)))
		return extended{aligned.Scatter(n.Index, n.Len), top, maxSlack}.normalized()
	case Add:
		if sum := x.align(y); !(n.Args[0].signs | n.Args[1].signs).canCancel() {
			return sum.bounded()
		}
		return x.add(y)
	case Neg, Abs:
		return extended{Apply(n.Op, x.mantissa), x.exponent, x.slack}
	case Mul:
		return extended{x.mantissa.Mul(y.mantissa), x.exponent.Add(y.exponent), x.slack + y.slack}.bounded()
	case Div:
		return extended{x.mantissa.Div(y.mantissa), x.exponent.Sub(y.exponent), x.slack + y.slack}.bounded()
	case Sqrt:
		half := Apply(Round, x.exponent.Times(0.5))
		return extended{Apply(Ldexp, x.mantissa, x.exponent.Sub(half.Times(2))).Sqrt(), half, x.slack + 1}
	case Select:
		return choose(x.mantissa, args[1], y)
	case Exp:
		return x.exp()
	case Log:
		return x.log()
	case Expm1:
		return choose(x.exponentAbove(8, x.mantissa), x.exp(), x.nearIdentity(Expm1))
	case Log1p:
		return choose(x.exponentAbove(100, x.mantissa), x.log(), x.nearIdentity(Log1p))
	case Sin, Atan:
		return x.nearIdentity(n.Op)
	case Call:
		return extend(n.Function.Call(x.narrow()))
	case Cos:
		return extend(Apply(Cos, x.narrow()))
	case LogAddExp:
		lead := x.add(extended{y.mantissa.Neg(), y.exponent, y.slack})
		tie := x.add(y) // also equal infinities, and NaN
		tie.exponent = tie.exponent.Plus(-1)
		larger := choose(lead.mantissa, x, choose(lead.mantissa.Neg(), y, tie))
		lead.mantissa = lead.mantissa.Abs().Select(lead.mantissa.Abs().Neg(), n.Number(0))
		lead.exponent = lead.mantissa.Neg().Select(lead.exponent, n.Number(0))
		return larger.add(lead.exp().nearIdentity(Log1p))
	}
	panic("graph: no extended form")
}

func extend(n *Node) extended { return extended{n, n.Number(0), maxSlack}.normalized() }

func (x extended) narrow() *Node { return Apply(Ldexp, x.mantissa, x.exponent) }

func (x extended) normalized() extended {
	if x.slack == 1 {
		return x
	}
	return extended{Apply(Mantissa, x.mantissa), Apply(Exponent, x.mantissa, x.exponent), 1}
}

func (x extended) bounded() extended {
	if x.slack > maxSlack {
		return x.normalized()
	}
	return x
}

func (x extended) align(y extended) extended {
	sum := Apply(AlignAdd, x.mantissa, y.mantissa, x.exponent.Sub(y.exponent))
	return extended{sum, Apply(Max, x.exponent, y.exponent), max(x.slack, y.slack) + 1}
}

func (x extended) add(y extended) extended { return x.align(y).normalized() }

func choose(condition *Node, x, y extended) extended {
	return extended{condition.Select(x.mantissa, y.mantissa), condition.Select(x.exponent, y.exponent), max(x.slack, y.slack)}
}

// exponentAbove is positive where x's exponent exceeds limit and also is positive.
func (x extended) exponentAbove(limit float64, also *Node) *Node {
	return x.normalized().exponent.Plus(-limit).Select(also, also.Number(0))
}

// nearIdentity applies a function with f(x) = x + O(x²), keeping an x that would underflow.
func (x extended) nearIdentity(op Op) extended {
	return choose(x.normalized().exponent.Plus(100), extend(Apply(op, x.narrow())), x)
}

func (x extended) exp() extended {
	t := x.narrow()
	k := Apply(Round, t.Times(math.Log2E))
	k = below(k, 0x1p52).Select(k, k.Number(0)) // past that, 0 or +∞
	return extended{t.Sub(k.Times(math.Ln2)).Exp(), k, maxSlack}.normalized()
}

func (x extended) log() extended {
	x = x.normalized()
	return extend(x.mantissa.Log().Add(x.exponent.Times(math.Ln2)))
}
