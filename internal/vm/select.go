package vm

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
)

func kernelOf(n *graph.Node) kernel.Op {
	op, ok := kernels[n.Op]
	if !ok {
		panic("vm: an operation was not lowered")
	}
	return op
}

var kernels = map[graph.Op]kernel.Op{
	graph.Add: kernel.Add, graph.Neg: kernel.Neg, graph.Mul: kernel.Mul, graph.Div: kernel.Div,
	graph.Abs: kernel.Abs, graph.Sqrt: kernel.Sqrt, graph.Exp: kernel.Exp, graph.Expm1: kernel.Expm1,
	graph.Log: kernel.Log, graph.Log1p: kernel.Log1p, graph.LogAddExp: kernel.LogAddExp,
	graph.Sin: kernel.Sin, graph.Cos: kernel.Cos, graph.Atan: kernel.Atan, graph.Select: kernel.Select,
	graph.Max: kernel.Max, graph.Round: kernel.Round, graph.Ldexp: kernel.Ldexp,
	graph.Mantissa: kernel.Mantissa, graph.Exponent: kernel.Exponent, graph.AlignAdd: kernel.AlignAdd,
	graph.Scatter: kernel.Add, graph.ScatterMax: kernel.Max,
}

func isScatter(n *graph.Node) bool { return n.Op == graph.Scatter || n.Op == graph.ScatterMax }

// neutral is what a scatter starts from. No exponent is below the finite floor.
func neutral(n *graph.Node) float64 {
	if n.Op == graph.ScatterMax {
		return -math.Pow(2, 100)
	}
	return 0
}

// uses counts the readers of each node.
type uses map[*graph.Node]int

func countUses(outputs []*graph.Node) uses {
	count := uses{}
	for _, n := range graph.Order(outputs...) {
		for _, arg := range n.Args {
			count[arg]++
		}
	}
	for _, n := range outputs {
		count[n]++
	}
	return count
}

// choose returns the kernel for n and the nodes that it reads. A sum absorbs
// signs, and a product that nothing else needs.
func (count uses) choose(n *graph.Node) (kernel.Op, []*graph.Node) {
	switch {
	case n.Op == graph.Add:
		return withSquares(count.fuse(n))
	case isNegAbs(n):
		return kernel.NegAbs, n.Args[0].Args
	case n.Op == graph.Exp && isNegAbs(n.Args[0]):
		return kernel.ExpNegAbs, n.Args[0].Args[0].Args
	case n.Op == graph.LogAddExp:
		if ratio := lesserShare(n); count[ratio] > 0 { // the gradient has it
			return kernel.LogAddExpFrom, []*graph.Node{n.Args[0], n.Args[1], ratio}
		}
	}
	return withSquares(kernelOf(n), n.Args)
}

// chooseTerm returns the kernel that takes a term of that length into the scatter n, whose total it reads last.
func (count uses) chooseTerm(n, term *graph.Node, length int) (kernel.Op, []*graph.Node) {
	switch {
	case n.Op != graph.Scatter:
	case count.absorbs(term, graph.Mul, length):
		return withSquares(kernel.MulAdd, term.Args)
	case count.absorbs(term, graph.Neg, length) && count[term] <= 1 && count.absorbs(term.Args[0], graph.Mul, length):
		return kernel.NegMulAdd, term.Args[0].Args
	}
	return kernelOf(n), []*graph.Node{term}
}

func isNegAbs(n *graph.Node) bool { return n.Op == graph.Neg && n.Args[0].Op == graph.Abs }

// lesserShare is exp(−|u − v|), for n = log(eᵘ + eᵛ).
func lesserShare(n *graph.Node) *graph.Node { return n.Args[0].Sub(n.Args[1]).Abs().Neg().Exp() }

func withSquares(op kernel.Op, args []*graph.Node) (kernel.Op, []*graph.Node) {
	if square, ok := squares[op]; ok && args[0] == args[1] {
		return square, args[1:]
	}
	return op, args
}

// squares read their argument once. Simple kernels are bound by their loads.
var squares = map[kernel.Op]kernel.Op{kernel.Mul: kernel.Square, kernel.MulAdd: kernel.SquareAdd}

// absorbs reports whether m can be folded into its reader. A node that the compiler made itself has no count.
func (count uses) absorbs(m *graph.Node, op graph.Op, length int) bool {
	return m.Op == op && !m.IsConstant() && m.Len == length && (op == graph.Neg || count[m] <= 1)
}

func (count uses) fuse(n *graph.Node) (kernel.Op, []*graph.Node) {
	type term struct {
		node             *graph.Node
		negated, product bool
	}
	var terms [2]term
	for i, arg := range n.Args {
		terms[i] = term{arg, false, count.absorbs(arg, graph.Mul, n.Len)}
		if count.absorbs(arg, graph.Neg, arg.Len) {
			terms[i] = term{arg.Args[0], true, count[arg] <= 1 && count.absorbs(arg.Args[0], graph.Mul, n.Len)}
		}
	}
	for i, t := range terms {
		if !t.product {
			continue
		}
		x, y, other := t.node.Args[0], t.node.Args[1], terms[1-i]
		switch {
		case t.negated:
			return kernel.NegMulAdd, []*graph.Node{x, y, n.Args[1-i]}
		case other.negated:
			return kernel.MulSub, []*graph.Node{x, y, other.node}
		}
		return kernel.MulAdd, []*graph.Node{x, y, other.node}
	}
	for i, t := range terms {
		if t.negated {
			return kernel.Sub, []*graph.Node{n.Args[1-i], t.node}
		}
	}
	return kernel.Add, n.Args
}
