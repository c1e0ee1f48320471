package scalar

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// Values returns the elements of a constant in float64. They must not be changed.
func Values(n *node) []float64 {
	if n.Values != nil {
		return n.Values
	}
	if IsScalar(n) && n.Len > 1 {
		return slices.Repeat(Values(n.Args[0]), n.Len)
	}
	rows, values := kernel.NewRows(n.Len*kernel.Vector), make([]float64, n.Len)
	vm.Compile(n).Bind(kernel.Available()[0], kernel.Vector, nil, rows).Run()
	for i := range values {
		values[i] = rows[i*kernel.Vector]
	}
	return values
}

// IsScalar reports whether n is one number, perhaps repeated.
func IsScalar(n *node) bool { return n.Len == 1 || n.Op == graph.Gather && n.Args[0].Len == 1 }

// Length is the common length of nodes that are scalars or of one length.
func Length(nodes ...*node) int {
	return slices.Max(graph.Map(nodes, func(n *node) int { return n.Len }))
}

// literal is [graph.Graph.Data] for values that need not be finite.
func literal(g *graph.Graph, values []float64) *node {
	first := slices.IndexFunc(values, func(x float64) bool { return x-x != 0 })
	if first < 0 {
		return g.Data(values)
	}
	special, mask, rest := values[first], make([]float64, len(values)), slices.Clone(values)
	for i, x := range values {
		if math.Float64bits(x) == math.Float64bits(special) {
			mask[i], rest[i] = 1, 0
		}
	}
	return g.Data(mask).Select(g.Number(special), literal(g, rest))
}

// plainNumbers returns the values of the nodes, if they are constants that a float64 can hold.
func plainNumbers(nodes ...*node) (values [][]float64, ok bool) {
	if slices.ContainsFunc(nodes, func(n *node) bool { return !n.IsConstant() }) {
		return nil, false
	}
	for _, n := range nodes {
		if IsScalar(n) {
			n = n.At(0)
		}
		elements := Values(n)
		if slices.ContainsFunc(elements, func(x float64) bool { return math.IsInf(x, 0) || x == 0 && !n.CanVanish() }) {
			return nil, false
		}
		values = append(values, elements)
	}
	return values, true
}

// onDistinct returns f(x, k). If x is a scalar and k is data that repeats itself, as counts do, it computes each value once.
func onDistinct(x, k *node, f func(x, k *node) *node) *node {
	if !IsScalar(x) || IsScalar(k) {
		return f(x, k)
	}
	values, ok := plainNumbers(k)
	if !ok {
		return f(x, k)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(values[0])))
	if 2*len(distinct) > k.Len {
		return f(x, k)
	}
	index := make([]int, k.Len)
	for i, value := range values[0] {
		index[i], _ = slices.BinarySearch(distinct, value)
	}
	return f(x.At(0), literal(x.Graph(), distinct)).Gather(index)
}

// isNonNegative reports whether the form or the data of n show that n ≥ 0.
func isNonNegative(n *node) bool {
	return n.Abs() == n || holds(n, func(x float64) bool { return x >= 0 })
}

func isNonZero(n *node) bool {
	return !n.CanVanish() || holds(n, func(x float64) bool { return x != 0 })
}

// holds reports whether n is a constant, and each element passes the test.
func holds(n *node, test func(float64) bool) bool {
	values, ok := plainNumbers(n)
	return ok && !slices.ContainsFunc(values[0], func(x float64) bool { return !test(x) })
}

// Where is condition.Select, without the branch if the condition is known to be
// positive throughout. A branch slows the gradient of all that leads to it.
func Where(condition, then, otherwise *node) *node {
	if holds(condition, func(x float64) bool { return x > 0 }) || !condition.CanVanish() && condition.Abs() == condition {
		return then.Repeat(Length(condition, then, otherwise))
	}
	return condition.Select(then, otherwise)
}

// BelowInfinity is 0 where x is the constant +∞, and 1 elsewhere.
func BelowInfinity(x *node) *node {
	if !x.IsConstant() || !slices.ContainsFunc(graph.Order(x), func(n *node) bool { return n.Op == graph.Const && n.Rat == nil }) {
		return x.Number(1)
	}
	return literal(x.Graph(), Values(x.Neg().Plus(math.Inf(1)).Select(x.Number(1), x.Number(0))))
}
