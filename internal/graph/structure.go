package graph

import "math/big"

// Terms splits a log density at its mixtures. Each result has one mixture, or
// maximum, replaced by one of its terms, and so is nowhere larger than n. It
// returns at most limit of them, and none if n has no mixture.
func Terms(n *Node, limit int) []*Node {
	type place struct {
		n      *Node
		rising bool // the log density rises with n
	}
	known := map[place][]*Node{}
	var split func(n *Node, rising bool) []*Node
	split = func(n *Node, rising bool) []*Node {
		terms, ok := known[place{n, rising}]
		if ok || n.IsConstant() {
			return terms
		}
		alternatives := n.alternatives(rising)
		for _, term := range alternatives {
			if inner := split(term, rising); inner != nil {
				terms = append(terms, inner...)
			} else {
				terms = append(terms, term)
			}
		}
		for i, arg := range n.Args {
			if slope := n.slopeSigns(i); alternatives == nil && !slope.canCancel() {
				for _, term := range split(arg, rising == (slope&negative == 0)) {
					terms = append(terms, n.rebuild(func(m *Node) *Node {
						if m == arg {
							return term.Repeat(arg.Len)
						}
						return m
					}))
				}
			}
		}
		terms = terms[:min(len(terms), limit):min(len(terms), limit)]
		known[place{n, rising}] = terms
		return terms
	}
	return split(n, true)
}

// alternatives returns the terms of a smooth or exact maximum, or those of a minimum if not rising.
func (n *Node) alternatives(rising bool) []*Node {
	switch {
	case n.Op == LogAddExp && rising:
		return n.Args
	case n.Op == Select && rising && n.Args[0] == n.Args[1].Sub(n.Args[2]),
		n.Op == Select && !rising && n.Args[0] == n.Args[2].Sub(n.Args[1]):
		return n.Args[1:]
	}
	return nil
}

// slopeSigns is the possible signs of n's derivative in argument i.
func (n *Node) slopeSigns(i int) signs {
	switch n.Op {
	case Gather, Scatter, Concat, Log, Log1p:
		return positive
	case Call:
		return anySign
	case Select:
		if i == 0 {
			return anySign
		}
		return positive
	}
	return n.partial(i).signs
}

// Hazards returns the expressions within n at whose zeros n or its gradient may be infinite.
func Hazards(n *Node) []*Node {
	return vanishing(n, func(m *Node) *Node {
		switch {
		case m.Op == Log, m.Op == Sqrt, m.Op == Pow && m.Rat.Cmp(big.NewRat(1, 1)) < 0:
			return m.Args[0]
		case m.Op == Log1p:
			return m.Args[0].Plus(1)
		case m.Op == Div:
			return m.Args[1]
		}
		return nil
	})
}

// Creases returns the expressions within n at whose zeros a ridge may lie: what
// is squared, exponentiated or taken in absolute value, sums of such terms,
// conditions, and ties between the terms of a mixture.
func Creases(n *Node) []*Node {
	return vanishing(n, func(m *Node) *Node {
		switch {
		case m.Op == LogAddExp:
			return m.lead()
		case m.Op == Abs, m.Op == Select, m.Op == Exp, m.Op == Expm1, m.Op == Logistic, m.Op == Mul && m.Args[0] == m.Args[1] && m.Args[0].signs.canCancel():
			return m.Args[0]
		case (m.Op == Add || m.Op == Scatter) && m.signs&negative == 0:
			return m
		}
		return nil
	})
}

// vanishing returns the distinct nodes that choose picks within n, and that can be zero.
func vanishing(n *Node, choose func(*Node) *Node) []*Node {
	var chosen []*Node
	seen, level := map[*Node]bool{}, memoize(levelled)
	for _, m := range Order(n) {
		if c := choose(m); c != nil && c.variable && c.CanVanish() && !seen[level(c)] {
			chosen, seen[level(c)] = append(chosen, level(c)), true
		}
	}
	return chosen
}

// levelled has the zeros of n, with each term that cannot be negative made a
// plain square. Newton's method stalls on 100u⁴ + v², and not on u² + v².
func levelled(self func(*Node) *Node, n *Node) *Node {
	if n.IsConstant() || n.signs&negative != 0 {
		return n
	}
	switch u, v := n.Args[0], n.Args[len(n.Args)-1]; {
	case n.Op == Abs, n.Op == Mul && u == v && u.signs&negative != 0:
		return u.Square()
	case u.signs&negative != 0:
		return n
	case n.Op == Mul && (u.Op == Const || self(u) == self(v)), n.Op == Sqrt, n.Op == Pow && n.Rat.Sign() > 0:
		return self(v)
	case n.Op == Add, n.Op == Mul, n.Op == Scatter:
		return n.rebuild(self)
	}
	return n
}
