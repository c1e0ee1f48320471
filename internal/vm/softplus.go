package vm

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// A product has at most so many factors, each at most 2, so it cannot overflow. A few are not worth one.
const minFactors, maxFactors = 4, 1000

// A remainder is weight·(n − max(u, v)), for n = log(eᵘ + eᵛ).
type remainder struct{ weight, n *graph.Node }

// sumOfSoftplus takes one logarithm for many terms log(eᵘ + eᵛ) = max(u, v) + log(1 + t), where
// t = exp(−|u − v|). It carries Π(1 + t) − 1, which keeps its relative accuracy however small the terms are.
func (c *compiler) sumOfSoftplus(n *graph.Node) (total operand, ok bool) {
	terms := n.Args[0]
	if n.Op != graph.Scatter || n.Len > 1 || terms.Len < minFactors {
		return operand{}, false
	}
	rest, remainders := c.uses.peel(terms, n.Number(1))
	if remainders == nil {
		return operand{}, false
	}
	products, batch := (terms.Len-1)/maxFactors+1, make([]int, terms.Len)
	for i := range batch {
		batch[i] = i / maxFactors
	}
	total = c.operand(rest.Sum())
	for _, r := range remainders {
		t := c.operand(lesserShare(r.n))
		if u, v := r.n.Args[0], r.n.Args[1]; !u.Is(0) && !v.Is(0) { // they may be equal infinities
			t = c.compute(kernel.OneIfEqual, terms.Len, c.operand(u), c.operand(v), t)
		}
		excess := c.accumulate(products, 0, term{kernel.Compound, terms.Len, []operand{t}, walkOf(batch)})
		logs := c.compute(kernel.Log1p, products, excess)
		if products > 1 {
			logs = c.accumulate(1, 0, term{kernel.Add, products, []operand{logs}, native.Walk{}})
		}
		total = c.compute(kernel.MulAdd, 1, c.operand(r.weight), logs, total)
	}
	return total, true
}

// peel splits weight·n into weight·rest and remainders. It looks through signs,
// sums and literal factors, for softplus terms that nothing else reads.
func (count uses) peel(n, weight *graph.Node) (rest *graph.Node, remainders []remainder) {
	if n.Len == 1 || n.IsConstant() || count[n] > 1 {
		return n, nil
	}
	args := slices.Clone(n.Args)
	switch {
	case n.Op == graph.LogAddExp:
		return graph.Apply(graph.Max, args...), []remainder{{weight, n}}
	case n.Op == graph.Neg:
		args[0], remainders = count.peel(args[0], weight.Neg())
	case n.Op == graph.Mul && args[0].Rat != nil && args[0].Op == graph.Const:
		args[1], remainders = count.peel(args[1], weight.Mul(args[0]))
	case n.Op == graph.Add:
		for i := range args {
			var found []remainder
			args[i], found = count.peel(args[i], weight)
			remainders = append(remainders, found...)
		}
	}
	if remainders == nil {
		return n, nil
	}
	return graph.Apply(n.Op, args...), remainders
}
