package trace

import (
	"math"
	"math/big"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/scalar"
)

type node = graph.Node

// Define returns an operation of the caller's own. Without onData, build also serves for numbers.
func Define(build func(x []*node) *node, onData func(x []float64) float64) *scalar.Function {
	return &scalar.Function{Build: func(_ *graph.Graph, x []*node) *node { return build(x) }, OnData: onData}
}

var (
	// Sums and dot products take any number of arguments, and the builder knows them.
	sum, dot = &scalar.Function{Name: "sum"}, &scalar.Function{Name: "dot"}

	negation = Define(func(x []*node) *node { return x[0].Neg() }, nil)
	product  = Define(func(x []*node) *node { return x[0].Mul(x[1]) }, nil)
	quotient = Define(func(x []*node) *node { return x[0].Div(x[1]) }, nil)
	choice   = Define(func(x []*node) *node { return x[0].Select(x[1], x[2]) }, nil)
)

// Exact returns a constant that float64 may not hold.
func (t *Tape) Exact(x *big.Rat) Real {
	rounded, _ := x.Float64()
	exact := !math.IsInf(rounded, 0) && graph.Decimal(rounded).Cmp(x) == 0
	return t.constant(rounded, exact, &scalar.Function{Build: func(g *graph.Graph, _ []*node) *node { return g.Exact(x) }})
}

func (t *Tape) arithmetic(f *scalar.Function, onData func(x, y float64) (float64, bool), a, b Real) Real {
	if x, ok := t.Known(a); ok {
		if y, ok := t.Known(b); ok {
			result, exact := onData(x, y)
			return t.constant(result, exact && a.IsNumber() && b.IsNumber(), f, a, b)
		}
	}
	return t.record(site{place: t.place, function: f}, a, b)
}

// Add returns a + b.
func (t *Tape) Add(a, b Real) Real { return t.arithmetic(sum, addDecimals, a, b) }

// Sub returns a − b.
func (t *Tape) Sub(a, b Real) Real { return t.Add(a, t.Neg(b)) }

// Mul returns a·b.
func (t *Tape) Mul(a, b Real) Real { return t.arithmetic(product, multiplyDecimals, a, b) }

// Div returns a/b.
func (t *Tape) Div(a, b Real) Real { return t.arithmetic(quotient, divideDecimals, a, b) }

// Neg returns −a.
func (t *Tape) Neg(a Real) Real {
	if x, ok := t.Known(a); ok {
		return t.constant(0-x, a.IsNumber(), negation, a)
	}
	return t.record(site{place: t.place, function: negation}, a)
}

// Select returns then where condition > 0, and otherwise elsewhere.
func (t *Tape) Select(condition, then, otherwise Real) Real {
	x, known := t.Known(condition)
	switch {
	case known && x > 0, then == otherwise:
		return then
	case known:
		return otherwise
	}
	return t.record(site{place: t.place, function: choice}, condition, then, otherwise)
}

// Sum adds up the terms.
func (t *Tape) Sum(terms []Real) Real {
	if len(terms) == 1 {
		return terms[0]
	}
	if !t.AllKnown(terms) {
		return t.record(site{place: t.place, function: sum}, terms...)
	}
	if len(terms) == 0 {
		return 0
	}
	half := len(terms) / 2 // pairwise, to keep the rounding small
	return t.Add(t.Sum(terms[:half]), t.Sum(terms[half:]))
}

// Dot returns Σ a[i]·b[i].
func (t *Tape) Dot(a, b []Real) Real {
	if !t.AllKnown(a) || !t.AllKnown(b) {
		t.args = extend(t.args, a...)
		return t.record(site{place: t.place, function: dot}, b...)
	}
	var total Real
	for i := range a {
		total = t.Add(total, t.Mul(a[i], b[i]))
	}
	return total
}

// AllKnown reports whether no element depends on an input.
func (t *Tape) AllKnown(list []Real) bool {
	for _, r := range list {
		if _, ok := t.Known(r); !ok {
			return false
		}
	}
	return true
}

// Fold combines the elements in pairs, and those in pairs, down to one.
func Fold(list []Real, combine func(a, b Real) Real) Real {
	if len(list) == 1 {
		return list[0]
	}
	half := len(list) / 2
	return combine(Fold(list[:half], combine), Fold(list[half:], combine))
}

// CumulativeSum returns the partial sums, in a depth that is logarithmic (Brent and Kung).
func (t *Tape) CumulativeSum(terms []Real) []Real {
	sums := append([]Real{}, terms...)
	if len(terms) < 2 {
		return sums
	}
	pairs := make([]Real, len(terms)/2)
	for i := range pairs {
		pairs[i] = t.Add(terms[2*i], terms[2*i+1])
	}
	for i, partial := range t.CumulativeSum(pairs) {
		if sums[2*i+1] = partial; 2*i+2 < len(terms) {
			sums[2*i+2] = t.Add(partial, terms[2*i+2])
		}
	}
	return sums
}
