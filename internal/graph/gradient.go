package graph

import (
	"math/big"
	"slices"
)

// partial is the derivative of an elementwise node, other than Select, in argument i.
func (n *Node) partial(i int) *Node {
	u := n.Args[0]
	switch n.Op {
	case Add:
		return n.Number(1)
	case Neg:
		return n.Number(-1)
	case Mul:
		return n.Args[1-i]
	case Div:
		if i == 0 {
			return n.Args[1].Inverse()
		}
		return n.Div(n.Args[1]).Neg()
	case Abs:
		return u.Select(n.Number(1), u.Neg().Select(n.Number(-1), n.Number(0)))
	case Sqrt:
		return n.Number(0.5).Div(n)
	case Pow:
		lowered := new(big.Rat).Sub(n.Rat, big.NewRat(1, 1))
		if lowered.Sign() > 0 && u.CanVanish() { // the slope at 0 is 0, not 0/0
			return u.power(lowered).Mul(n.graph.Exact(n.Rat))
		}
		return n.Div(u).Mul(n.graph.Exact(n.Rat))
	case Exp, Expm1:
		return u.Exp()
	case Log:
		return u.Inverse()
	case Log1p:
		return u.Plus(1).Inverse()
	case LogAddExp:
		if i == 0 {
			return n.lead().Logistic()
		}
		return n.lead().Neg().Logistic()
	case Logistic:
		return n.Mul(u.Neg().Logistic())
	case Sin:
		return Apply(Cos, u)
	case Cos:
		return Apply(Sin, u).Neg()
	case Atan:
		return u.Square().Plus(1).Inverse()
	}
	panic("graph: no derivative")
}

// lead is the first argument of a LogAddExp minus the second.
func (n *Node) lead() *Node { return n.Args[0].Sub(n.Args[1]) }

// An adjoint collects the derivative of the output in one node.
type adjoint struct {
	dense  *Node   // a term for each element
	sparse []*Node // terms for the elements in index, from gathers
	index  []int

	// The node may be NaN or infinite where the output does not use it: in the
	// untaken branch of a Select, or as a mixture's term of weight zero.
	branch, term bool
}

func (a *adjoint) total(n *Node) *Node {
	if a.sparse == nil {
		return a.dense
	}
	return a.dense.Add(Join(a.sparse...).Scatter(a.index, n.Len))
}

// longGather is the length from which a gather sends its terms back in its own loop, and not joined to others.
const longGather = 16

// Gradient returns the derivative of a scalar output in each element of input, by reverse mode.
func Gradient(output, input *Node) *Node {
	adjoints := map[*Node]*adjoint{}
	of := func(n *Node) *adjoint {
		if adjoints[n] == nil {
			adjoints[n] = &adjoint{dense: n.Number(0).Repeat(n.Len)}
		}
		return adjoints[n]
	}
	of(output).dense = output.Number(1)
	for _, n := range slices.Backward(Order(output)) {
		if n.IsConstant() || n.Op == Input {
			continue
		}
		own := of(n)
		weight, offset := own.total(n), 0
		for i, arg := range n.Args {
			offset += arg.Len
			if arg.IsConstant() || n.Op == Select && i == 0 {
				continue
			}
			target := of(arg)
			target.branch = target.branch || own.branch || n.Op == Select
			target.term = target.term || own.term || n.Op == LogAddExp
			var share *Node
			switch {
			case n.Op == Gather && arg.Len > 1 && n.Len > max(arg.Len, longGather):
				share = weight.Scatter(n.Index, arg.Len)
			case n.Op == Gather && arg.Len > 1:
				target.sparse, target.index = append(target.sparse, weight), append(target.index, n.Index...)
				continue
			case n.Op == Gather:
				share = weight
			case n.Op == Scatter:
				share = weight.Gather(n.Index)
			case n.Op == Concat:
				share = weight.Gather(Span(offset-arg.Len, offset))
			case n.Op == Call && (own.branch || own.term):
				share = n.pullBack(weight, (*Node).timesUnlessZero)
			case n.Op == Call:
				share = n.pullBack(weight, (*Node).Mul)
			case n.Op == Select && i == 1:
				share = n.Args[0].Select(weight, n.Number(0))
			case n.Op == Select:
				share = n.Args[0].Select(n.Number(0), weight)
			case own.branch || own.term && n.Op == Log:
				share = weight.timesUnlessZero(n.partial(i))
			default:
				share = weight.Mul(n.partial(i))
			}
			if arg.Len == 1 {
				share = share.Sum()
			}
			target.dense = target.dense.Add(share)
		}
	}
	return of(input).total(input)
}

// timesUnlessZero is n·m, and 0 where n is 0 whatever m may be.
func (n *Node) timesUnlessZero(m *Node) *Node {
	if m.withoutRepeat().isRational() {
		return n.Mul(m)
	}
	return n.Abs().Select(n.Mul(m), n.Number(0))
}
