package graph

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/wide"
)

// An Enclosure holds the least and greatest value of each element of a node,
// wherever that is defined. Both are NaN for one that is defined nowhere.
type Enclosure struct{ Low, High []wide.Number }

// enclosing keeps a step of 1 beside a coordinate of 1e300.
const enclosing = wide.Long

// Exactly encloses the numbers and nothing else.
func Exactly(numbers []wide.Number) Enclosure { return Enclosure{numbers, numbers} }

// Between encloses ranges of float64s.
func Between(low, high []float64) Enclosure {
	e := Enclosure{make([]wide.Number, len(low)), make([]wide.Number, len(low))}
	for i := range low {
		e.Low[i], e.High[i] = wide.FromFloat(low[i]), wide.FromFloat(high[i])
	}
	return e
}

// Ends returns the rounded ends of element i, or of the only one.
func (e Enclosure) Ends(i int) (low, high float64) {
	return e.Low[i%len(e.Low)].Float64(), e.High[i%len(e.Low)].Float64()
}

// Width is that of the widest element. It is infinite for one that overflows.
func (e Enclosure) Width() float64 {
	width := 0.0
	for i := range e.Low {
		if e.Low[i].OutOfRange() && !e.Low[i].IsFinite() {
			return math.Inf(1)
		} else if gap := enclosing.Sub(e.High[i], e.Low[i]).Float64(); gap > width {
			width = gap
		}
	}
	return width
}

// Sides reports whether some element may be positive, whether some may not be, and whether one may be both.
func (e Enclosure) Sides() (positive, other, undecided bool) {
	for i := range e.Low {
		above, below := e.High[i].Sign() > 0, e.Low[i].Sign() <= 0
		positive, other, undecided = positive || above, other || below, undecided || above && below
	}
	return positive, other, undecided
}

// Enclose does interval arithmetic on each node within the output. It asks
// given for the inputs and the calls, and passes it what is known so far.
func Enclose(output *Node, given func(n *Node, known map[*Node]Enclosure) Enclosure) map[*Node]Enclosure {
	known := map[*Node]Enclosure{}
	for _, n := range Order(output) {
		if n.Op == Input || n.Op == Call {
			known[n] = given(n, known)
		} else {
			known[n] = enclose(n, Map(n.Args, func(arg *Node) Enclosure { return known[arg] }))
		}
	}
	return known
}

func enclose(n *Node, args []Enclosure) Enclosure {
	lows, highs, exact := make([][]wide.Number, len(args)), make([][]wide.Number, len(args)), true
	for k, arg := range args {
		lows[k], highs[k], exact = arg.Low, arg.High, exact && &arg.Low[0] == &arg.High[0]
	}
	if exact {
		return Exactly(evaluate(enclosing, n, lows))
	}
	switch n.Op {
	case Abs, Mul, Div, Sin, Cos, Select:
		e := Enclosure{make([]wide.Number, n.Len), make([]wide.Number, n.Len)}
		ends := make([]interval, len(args))
		for i := range n.Len {
			for k := range args {
				ends[k] = interval{lows[k][i%len(lows[k])], highs[k][i%len(lows[k])]}
			}
			result := encloseElement(n, ends)
			e.Low[i], e.High[i] = result[0], result[1]
		}
		return e
	case Sqrt, Pow, Log, Log1p: // defined from an edge on
		edge := wide.FromFloat(0)
		if n.Op == Log1p {
			edge = wide.FromFloat(-1)
		}
		lows[0] = slices.Clone(lows[0])
		for i, x := range lows[0] {
			lows[0][i] = hull(x, edge)[1]
		}
	}
	if n.Op == Neg || n.Op == Pow && n.Rat.Sign() < 0 {
		lows, highs = highs, lows
	}
	return Enclosure{evaluate(enclosing, n, lows), evaluate(enclosing, n, highs)}
}

type interval [2]wide.Number

// hull passes over NaN.
func hull(numbers ...wide.Number) interval {
	h := interval{numbers[0], numbers[0]}
	for _, x := range numbers[1:] {
		if m, _ := h[0].Parts(); m != m {
			h = interval{x, x}
		} else if enclosing.Sub(x, h[0]).Sign() < 0 {
			h[0] = x
		} else if enclosing.Sub(x, h[1]).Sign() > 0 {
			h[1] = x
		}
	}
	return h
}

func (x interval) size() interval {
	size := hull(x[0].Abs(), x[1].Abs())
	if x[0].Sign()*x[1].Sign() < 0 {
		size[0] = wide.Number{}
	}
	return size
}

func (x interval) times(y interval) interval {
	var corners []wide.Number
	for _, a := range x {
		for _, b := range y {
			if a.IsFinite() && a.Sign() == 0 || b.IsFinite() && b.Sign() == 0 { // an infinite end is never reached
				corners = append(corners, wide.Number{})
			} else {
				corners = append(corners, enclosing.Mul(a, b))
			}
		}
	}
	return hull(corners...)
}

func (x interval) inverse() interval {
	one := wide.FromFloat(1)
	inverse := interval{enclosing.Quo(one, x[1]), enclosing.Quo(one, x[0])}
	if x[0].Sign() < 0 && x[1].Sign() >= 0 {
		inverse[0] = wide.FromFloat(math.Inf(-1))
	}
	if x[0].Sign() <= 0 && x[1].Sign() > 0 {
		inverse[1] = wide.FromFloat(math.Inf(1))
	}
	return inverse
}

func encloseElement(n *Node, args []interval) interval {
	x, y := args[0], args[len(args)-1]
	switch {
	case n.Op == Abs:
		return x.size()
	case n.Op == Mul && n.Args[0] == n.Args[1]:
		return x.size().times(x.size())
	case n.Op == Mul:
		return x.times(y)
	case n.Op == Div && n.Args[1].Op == Add && n.Args[1].Args[0].isRational() && n.Args[1].Args[1] == n.Args[0]: // u/(c + u) = 1 − c/(c + u)
		c := enclosing.FromRat(n.Args[1].Args[0].Rat)
		share := y.inverse().times(interval{c, c})
		return interval{enclosing.Sub(wide.FromFloat(1), share[1]), enclosing.Sub(wide.FromFloat(1), share[0])}
	case n.Op == Div && n.Args[1].dominates(n.Args[0]): // a gradient that is clipped or normalised
		ratio := x.times(y.inverse())
		return interval{hull(ratio[0], wide.FromFloat(-1))[1], hull(ratio[1], wide.FromFloat(1))[0]}
	case n.Op == Div:
		return x.times(y.inverse())
	case n.Op != Select:
		return interval{wide.FromFloat(-1), wide.FromFloat(1)}
	case x[0].Sign() > 0:
		return args[1]
	case x[1].Sign() <= 0:
		return y
	}
	lows, highs := hull(args[1][0], y[0]), hull(args[1][1], y[1])
	switch {
	case n.alternatives(true) != nil:
		return interval{lows[1], highs[1]}
	case n.alternatives(false) != nil:
		return interval{lows[0], highs[0]}
	}
	return interval{lows[0], highs[1]}
}

// dominates reports whether the form of n shows it to be at least as large as each element of u.
func (n *Node) dominates(u *Node) bool {
	return n.atLeast(u.Abs()) || n.Op == Sqrt && n.Args[0].atLeast(u.Square()) ||
		n.Op == Select && slices.ContainsFunc(n.alternatives(true), func(term *Node) bool { return term.dominates(u) })
}

// atLeast reports whether n is a sum of terms that are not negative, with those of size among them.
func (n *Node) atLeast(size *Node) bool {
	isSum := n.signs&negative == 0 && (n.Op == Add || n.Op == Scatter && n.Len == 1)
	return n == size || isSum && slices.ContainsFunc(n.Args, func(term *Node) bool { return term.atLeast(size) })
}
