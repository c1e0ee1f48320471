package vm

import (
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// A product has at most so many factors, each at most 2, so it cannot overflow. A few are not worth one.
const minFactors, maxFactors = 4, 1000

// A remainder is weight·log(1 + share), for a share in [0, 1].
type remainder struct{ weight, share *graph.Node }

// sumOfSoftplus takes one logarithm for many terms log(1 + eᵘ) = max(u, 0) + log(1 + t), where
// t = exp(−|u|). It carries Π(1 + t) − 1, which keeps its relative accuracy however small the terms are.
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
		excess := c.accumulate(products, 0, term{kernel.Compound, terms.Len, []operand{c.operand(r.share)}, walkOf(batch)})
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
	args := append([]*graph.Node(nil), n.Args...)
	switch {
	case n.Op == graph.LogAddExp && (args[0].Is(0) || args[1].Is(0)):
		return graph.Apply(graph.Max, args...), []remainder{{weight, lesserShare(n)}}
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
