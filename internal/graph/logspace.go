package graph

import (
	"math"
	"slices"
)

// A factored number is coefficient·exp(exponent), with the exponentials pulled out of the coefficient.
type factored struct{ coefficient, exponent *Node }

// ToLogSpace rewrites each logarithm within n so that it never sees an
// exponential: log(a·eᵘ + b·eᵛ) becomes logaddexp(log a + u, log b + v). A density
// typed as a product then has a finite logarithm at any radius.
func ToLogSpace(n *Node) *Node {
	tangles := memoize(signedSums)
	factor := memoize(func(self func(*Node) factored, n *Node) factored {
		if (n.Op == Add || n.Op == Scatter) && tangles(n).depth > maxSignedSums {
			return factored{n, n.Number(0)}
		}
		return factorize(self, n)
	})
	return memoize(func(self func(*Node) *Node, n *Node) *Node {
		n = n.rebuild(self)
		if n.Op == Div && n.Args[0].Op == Const { // c/(1 + eᵘ), whose complement is then known
			if sum := n.Args[1]; sum.Op == Add && sum.Args[0].Is(1) && sum.Args[1].Op == Exp {
				return n.Args[0].Mul(sum.Args[1].Args[0].Neg().Logistic())
			}
		}
		if n.Op == Add && n.Args[0].foldable() {
			if complement, cancelled := affine(n.Number(0), n.Number(1), n, 0); cancelled {
				return complement
			}
		}
		core := n.withoutRepeat()
		if core.Op == Select {
			return signOnly(core.Args[0], factor).Select(core.Args[1], core.Args[2]).Repeat(n.Len)
		}
		if core.Op != Log && core.Op != Log1p {
			return n
		}
		argument := core.Args[0]
		if factor(argument).exponent.Is(0) {
			return n
		}
		if core.Op == Log1p {
			if argument.Op == Neg && argument.Args[0].Op == Exp { // log(1 − eᵘ)
				return argument.Args[0].Args[0].Expm1().Neg().Log().Repeat(n.Len)
			}
			if argument = self(argument.Plus(1)); argument.Op == Add && factor(argument).exponent.Is(0) {
				return n
			}
		}
		return factor(argument).log().Repeat(n.Len)
	})(n)
}

// maxSignedSums bounds the nesting of differences of exponentials that are factored. Each
// triples the work, and a long chain of them, such as a Cholesky factor, is left to wider arithmetic.
const maxSignedSums = 4

type tangle struct {
	exponential bool
	depth       int
}

// signedSums counts the nested sums within n, up to any logarithm, in which exponentials can cancel.
func signedSums(self func(*Node) tangle, n *Node) (t tangle) {
	switch n.Op {
	case Exp, Expm1, Logistic:
		return tangle{exponential: true}
	case Log, Log1p, LogAddExp, Sin, Cos, Atan, Call:
		return t
	}
	for i, arg := range n.Args {
		if inner := self(arg); n.Op != Select || i > 0 {
			t = tangle{t.exponential || inner.exponential, max(t.depth, inner.depth)}
		}
	}
	if t.exponential && (n.Op == Add || n.Op == Scatter) && n.signs.canCancel() {
		t.depth++
	}
	return t
}

// affine returns shift + scale·n, with the constants taken into n's branches, and
// whether that cancelled one. So 1 + erf(x) and 1 − tanh(x) keep their far tails.
func affine(shift, scale, n *Node, depth int) (result *Node, cancelled bool) {
	switch {
	case depth > 8:
	case n.Op == Add && n.Args[0].foldable():
		sum := shift.Add(scale.Mul(n.Args[0]))
		result, cancelled = affine(sum, scale, n.Args[1], depth+1)
		return result, cancelled || sum.Is(0)
	case n.Op == Mul && n.Args[0].foldable():
		return affine(shift, scale.Mul(n.Args[0]), n.Args[1], depth+1)
	case n.Op == Neg:
		return affine(shift, scale.Neg(), n.Args[0], depth+1)
	case n.Op == Gather:
		if result, cancelled = affine(shift, scale, n.Args[0], depth+1); cancelled {
			return result.Repeat(n.Args[0].Len).Gather(n.Index), true
		}
	case n.Op == Select:
		then, first := affine(shift, scale, n.Args[1], depth+1)
		otherwise, second := affine(shift, scale, n.Args[2], depth+1)
		return n.Args[0].Select(then, otherwise), first || second
	case n.Op == Logistic && shift.Add(scale).Is(0):
		return shift.Mul(n.Args[0].Neg().Logistic()), true
	}
	return shift.Add(scale.Mul(n)), false
}

// signOnly returns an expression with the sign of a condition, free of exponentials that would underflow to 0.
func signOnly(condition *Node, factor func(*Node) factored) *Node {
	if condition.signs == positive && !condition.partialDomain {
		return condition.Number(1)
	}
	f := factor(condition)
	if f.exponent.Is(0) {
		return condition
	}
	// Where the exponent is −∞ the condition is 0, whatever the coefficient.
	return BoundedIfFinite(f.exponent).Plus(1).Select(f.coefficient, condition.Number(0))
}

func (f factored) log() *Node { return logOfCoefficient(f.coefficient).Add(f.exponent) }

// logOfCoefficient keeps an indicator's zero out of the logarithm, whose slope there is infinite.
func logOfCoefficient(c *Node) *Node {
	switch {
	case c.Is(0):
		return c.Number(math.Inf(-1))
	case c.Op == Select && c.isIndicator():
		return c.Args[0].Select(logOfCoefficient(c.Args[1]), logOfCoefficient(c.Args[2]))
	}
	return c.Log()
}

// isIndicator reports whether n only chooses among constants.
func (n *Node) isIndicator() bool {
	return n.IsConstant() || n.Op == Select && n.Args[1].isIndicator() && n.Args[2].isIndicator()
}

func factorize(self func(*Node) factored, n *Node) factored {
	one, unfactored := n.Number(1), factored{n, n.Number(0)}
	switch n.Op {
	case Exp:
		return factored{one, n.Args[0]}
	case Logistic:
		return factored{one, n.Args[0].Neg().Softplus().Neg()}
	case Expm1: // eᵘ − 1 = −expm1(−u)·eᵘ
		u := n.Args[0]
		return factored{u.Select(u.Neg().Expm1().Neg(), n), u.Select(u, n.Number(0))}
	}
	parts := Map(n.Args, self)
	hasExponential := false
	for _, part := range parts {
		hasExponential = hasExponential || !part.exponent.Is(0)
	}
	if !hasExponential {
		return unfactored
	}
	a, b := parts[0], parts[len(parts)-1]
	switch n.Op {
	case Neg, Abs:
		return factored{Apply(n.Op, a.coefficient), a.exponent}
	case Sqrt:
		return factored{a.coefficient.Sqrt(), a.exponent.Times(0.5)}
	case Pow:
		return factored{a.coefficient.power(n.Rat), a.exponent.Mul(n.graph.Exact(n.Rat))}
	case Mul:
		return factored{a.coefficient.Mul(b.coefficient), a.exponent.Add(b.exponent)}
	case Div:
		return factored{a.coefficient.Div(b.coefficient), a.exponent.Sub(b.exponent)}
	case Add:
		return a.add(b)
	case Select:
		condition := n.Args[0]
		return factored{condition.Select(parts[1].coefficient, b.coefficient), condition.Select(parts[1].exponent, b.exponent)}
	case Gather, Concat:
		return factored{
			n.rebuild(func(arg *Node) *Node { return self(arg).coefficient.Repeat(arg.Len) }),
			n.rebuild(func(arg *Node) *Node { return self(arg).exponent.Repeat(arg.Len) }),
		}
	case Scatter:
		if n.Len == 1 && a.coefficient.signs&negative == 0 && !switchable(a.coefficient) {
			return factored{one, a.log().Repeat(n.Args[0].Len).Fold((*Node).LogAddExp)}
		}
	}
	return unfactored
}

func (f factored) add(g factored) factored {
	switch {
	case f.exponent == g.exponent:
		return factored{f.coefficient.Add(g.coefficient), f.exponent}
	case (f.coefficient.signs|g.coefficient.signs)&negative == 0:
		return f.addNonNegative(g)
	}
	lead := f.exponent.Sub(g.exponent)
	shrink := lead.Select(lead.Neg(), lead).Exp()
	return factored{
		lead.Select(f.coefficient.Add(g.coefficient.Mul(shrink)), f.coefficient.Mul(shrink).Add(g.coefficient)),
		lead.Select(f.exponent, g.exponent),
	}
}

// addNonNegative branches on a term that an indicator can switch off. Its
// logarithm would be −∞, from which no increment can be taken.
func (f factored) addNonNegative(g factored) factored {
	one, none := f.coefficient.Number(1), f.coefficient.Number(0)
	split := func(term factored) (present, logValue *Node) {
		c := term.coefficient
		if switchable(c) {
			return c, c.Select(c, one).Log().Add(term.exponent)
		}
		return one, term.log()
	}
	first, u := split(f)
	second, v := split(g)
	return factored{first.Select(one, second.Select(one, none)), first.Select(second.Select(u.LogAddExp(v), u), v)}
}

// switchable reports whether an indicator, or a 0 in the data, can make c vanish.
func switchable(c *Node) bool {
	return c.CanVanish() && slices.ContainsFunc(Order(c), func(n *Node) bool { return n.Op == Select || n.IsConstant() && n.CanVanish() })
}
