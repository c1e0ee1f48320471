package graph

// traits are what the form of a node shows about its values.
type traits struct {
	signs         signs
	variable      bool // depends on an Input
	canBeInfinite bool // through the logarithm of 0, or an infinite literal
	partialDomain bool // can be NaN, through a root or logarithm of a negative number
}

func traitsOf(n *Node) traits {
	t := traits{signs: possibleSigns(n), variable: n.Op == Input}
	switch n.Op {
	case Const:
		t.canBeInfinite = n.Rat == nil
	case Call:
		t.variable, t.canBeInfinite, t.partialDomain = true, true, true
	case Log:
		t.canBeInfinite, t.partialDomain = n.Args[0].CanVanish(), n.Args[0].signs&negative != 0
	case Sqrt, Pow, Log1p:
		t.partialDomain = n.Args[0].signs&negative != 0
	}
	for _, arg := range n.Args {
		t.variable = t.variable || arg.variable
		t.canBeInfinite = t.canBeInfinite || arg.canBeInfinite
		t.partialDomain = t.partialDomain || arg.partialDomain
	}
	return t
}

// signs is the set of signs that a node can take, in exact arithmetic and where it is defined.
type signs uint8

const (
	negative signs = 1 << iota
	zero
	positive
	anySign = negative | zero | positive
)

// CanVanish reports whether the form of n leaves it free to be zero.
func (n *Node) CanVanish() bool { return n.signs&zero != 0 }

func signOf(x float64) signs {
	switch {
	case x < 0:
		return negative
	case x > 0:
		return positive
	case x == 0:
		return zero
	}
	return anySign
}

func (s signs) flipped() signs { return s&zero | (s&negative)<<2 | (s&positive)>>2 }

// canCancel reports whether a sum of such terms can be smaller than they are.
func (s signs) canCancel() bool { return s&negative != 0 && s&positive != 0 }

func possibleSigns(n *Node) signs {
	var union, first, last signs
	for i, arg := range n.Args {
		if union, last = union|arg.signs, arg.signs; i == 0 {
			first = arg.signs
		}
	}
	switch n.Op {
	case Const, Pi, Data:
		if n.isRational() {
			return signOf(float64(n.Rat.Sign()))
		}
		for _, x := range n.Values {
			union |= signOf(x)
		}
		return union
	case Gather, Concat, Expm1, Log1p, Atan:
		return union
	case Scatter:
		if !union.canCancel() {
			return union | zero
		}
	case Add:
		if !union.canCancel() {
			return union&^zero | first&last&zero
		}
	case Neg:
		return first.flipped()
	case Mul, Div:
		if n.Args[0] == n.Args[1] {
			return positive | first&zero
		}
		product := union & zero
		if first&positive != 0 {
			product |= last
		}
		if first&negative != 0 {
			product |= last.flipped()
		}
		return product
	case Abs, Sqrt, Pow:
		return positive | first&zero
	case Exp, Logistic:
		return positive
	case LogAddExp:
		if first&negative == 0 || last&negative == 0 {
			return positive
		}
	case Select:
		return n.Args[1].signs | last
	}
	return anySign
}
