package graph

// increments returns the change in any node when position moves by step, given
// the values of nodes before and after. No rule subtracts two values that may
// be close, so a change of 1 survives in a value of 1e200.
func increments(position, step *Node, before, after func(*Node) *Node) func(*Node) *Node {
	return memoize(func(change func(*Node) *Node, n *Node) *Node {
		switch {
		case n.IsConstant():
			return n.Number(0).Repeat(n.Len)
		case n == position:
			return step
		}
		return increment{before, after, change}.of(n)
	})
}

type increment struct{ before, after, change func(*Node) *Node }

func (r increment) of(n *Node) *Node {
	u, v := n.Args[0], n.Args[len(n.Args)-1]
	switch n.Op {
	case Add, Neg, Gather, Scatter, Concat:
		return n.rebuild(r.change)
	case Select:
		return r.piecewise(u, n.Args[1], v)
	case Abs:
		return r.piecewise(u, u, u.Neg())
	case LogAddExp:
		return r.mixture(n)
	case Call: // it does cancel, and its rounding error says by how much
		return r.difference(n)
	}

	du := r.change(u)
	switch n.Op {
	case Mul:
		if u == v {
			return du.Mul(r.before(u).Add(r.after(u)))
		}
		return du.Mul(r.after(v)).Add(r.before(u).Mul(r.change(v)))
	case Div:
		return du.Sub(r.before(n).Mul(r.change(v))).Div(r.after(v))
	case Sqrt:
		sum := r.before(n).Add(r.after(n))
		return sum.Select(du.Div(sum), sum)
	case Pow:
		ratio := du.Div(r.before(u))
		gentle := r.before(n).Mul(ratio.Log1p().Mul(n.graph.Exact(n.Rat)).Expm1())
		return below(ratio, 0.5).Select(gentle, r.difference(n))
	case Log, Log1p:
		if n.Op == Log1p {
			u = u.Plus(1)
		}
		ratio := du.Div(r.before(u))
		return below(ratio, 0.5).Select(ratio.Log1p(), r.after(u).Div(r.before(u)).Log())
	case Exp, Expm1:
		return du.Select(r.after(u.Exp()).Neg(), r.before(u.Exp())).Mul(du.Abs().Neg().Expm1())
	case Logistic: // σ(b) − σ(a) = σ(b)·σ(−a)·(1 − e^(a − b))
		low, high := du.Select(r.before(u), r.after(u)), du.Select(r.after(u), r.before(u))
		fall := high.Logistic().Mul(low.Neg().Logistic()).Mul(du.Abs().Neg().Expm1())
		return du.Select(fall.Neg(), fall)
	case Sin, Cos:
		versine := Apply(Sin, du.Times(0.5)).Square().Times(2)
		return r.before(n.partial(0)).Mul(Apply(Sin, du)).Sub(r.before(n).Mul(versine))
	case Atan:
		denominator := r.before(u).Mul(r.after(u)).Plus(1)
		return denominator.Select(Apply(Atan, du.Div(denominator)), r.difference(n))
	}
	panic("graph: no increment")
}

// difference is the plain one, for changes as large as the values.
func (r increment) difference(n *Node) *Node { return r.after(n).Sub(r.before(n)) }

// below is positive where |n| < limit.
func below(n *Node, limit float64) *Node { return n.Number(limit).Sub(n.Abs()) }

// piecewise is the change in condition > 0 ? a : b.
func (r increment) piecewise(condition, a, b *Node) *Node {
	// A step from one piece to the other is a jump at the start, then a move
	// along the new piece, unless that piece is undefined at the start.
	cross := func(from, to, jump *Node) *Node {
		total := jump.Add(r.change(to))
		return total.unlessNaN(total, r.after(to).Sub(r.before(from)))
	}
	jump, ends := r.before(a.Sub(b)), r.after(condition)
	return r.before(condition).Select(
		ends.Select(r.change(a), cross(a, b, jump.Neg())),
		ends.Select(cross(b, a, jump), r.change(b)))
}

// mixture is the change in log(eᵘ + eᵛ) = u + softplus(v − u) = v + softplus(u − v).
// It follows the term that is larger midway, so that a term which collapses cancels nothing.
func (r increment) mixture(n *Node) *Node {
	lead := n.lead()
	midway := r.before(lead).Add(r.after(lead))
	lag := func(w *Node) *Node { return midway.Select(w.Neg(), w) }
	from, to, step := lag(r.before(lead)), lag(r.after(lead)), lag(r.change(lead))
	gentle := from.Logistic().Mul(step.Expm1()).Log1p()
	total := midway.Select(r.change(n.Args[0]), r.change(n.Args[1])).Add(below(step, 1).Select(gentle, to.Softplus().Sub(from.Softplus())))
	if n.canBeInfinite { // each term may be absent at one end
		return total.unlessNaN(total, r.difference(n))
	}
	return total
}
