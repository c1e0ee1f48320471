// Package graph is the expression graph that every model and sampler compiles to.
//
// A node is a real number or an array of them, for each chain. Operations act
// element by element and repeat a scalar as needed; gathers, scatters and
// concatenation move elements about. Equal expressions are the same node, and
// building one simplifies it. The other forms of a model (its logarithm,
// gradient, increments, rounding error and extended range) are derived graphs.
package graph

import (
	"context"
	"math/big"
	"slices"
	"sync"
)

// An Op is the operation of a node.
type Op uint8

// The operations.
const (
	Const Op = iota
	Pi
	Data
	Input

	Gather     // result[i] = arg[Index[i]]
	Scatter    // result[Index[i]] += arg[i]
	ScatterMax // the same with the maximum
	Concat

	Call // a black box: see [Function]

	Add
	Neg
	Mul
	Div
	Abs
	Sqrt
	Pow // to the constant, fractional power Rat
	Exp
	Expm1
	Log
	Log1p
	LogAddExp
	Logistic
	Sin
	Cos
	Atan
	Select // first > 0 ? second : third

	// These stand for the kernels of the same names, and appear only after [Widen].
	Max
	Round
	Ldexp
	Mantissa
	Exponent
	AlignAdd
)

// A Graph holds nodes. It is safe for concurrent use.
type Graph struct {
	mutex    sync.Mutex
	nodes    map[uint64]*Node // by hash
	literals map[literal]*Node
	elements int

	functions int
	failed    context.Context // ends when a callback fails
	fail      context.CancelCauseFunc
}

// New returns an empty graph.
func New() *Graph {
	failed, fail := context.WithCancelCause(context.Background())
	return &Graph{nodes: map[uint64]*Node{}, literals: map[literal]*Node{}, failed: failed, fail: fail}
}

// Size is the total length of the nodes built so far.
func (g *Graph) Size() int {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.elements
}

// A Node is an immutable expression.
type Node struct {
	Op   Op
	Args []*Node
	Len  int

	Rat    *big.Rat  // of a finite Const, or the exponent of a Pow
	Values []float64 // of Data; the rounded value of a Const or Pi
	Index  []int     // of a Gather or a Scatter
	Name   string    // of an Input or a Call

	Function *Function // of a Call

	graph *Graph
	hash  uint64 // of the structure, so that no result depends on the order of building
	traits
}

// Graph returns the graph that holds n.
func (n *Node) Graph() *Graph { return n.graph }

// IsConstant reports whether n depends on no Input and no Call.
func (n *Node) IsConstant() bool { return !n.variable }

// Order lists the nodes that the outputs depend on, each after its arguments.
func Order(outputs ...*Node) []*Node {
	var order []*Node
	seen := map[*Node]bool{}
	var visit func(n *Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, arg := range n.Args {
			visit(arg)
		}
		order = append(order, n)
	}
	for _, n := range outputs {
		visit(n)
	}
	return order
}

// memoize turns a rule, which may recurse through its first argument, into a
// function that visits each node once.
func memoize[T any](rule func(self func(*Node) T, n *Node) T) func(*Node) T {
	known := map[*Node]T{}
	var self func(*Node) T
	self = func(n *Node) T {
		result, ok := known[n]
		if !ok {
			result = rule(self, n)
			known[n] = result
		}
		return result
	}
	return self
}

// Map returns f of each node.
func Map[T any](nodes []*Node, f func(*Node) T) []T {
	results := make([]T, len(nodes))
	for i, n := range nodes {
		results[i] = f(n)
	}
	return results
}

// rebuild applies n's operation to the images of its arguments.
func (n *Node) rebuild(image func(*Node) *Node) *Node {
	if len(n.Args) == 0 {
		return n
	}
	args := Map(n.Args, image)
	if slices.Equal(args, n.Args) {
		return n
	}
	switch n.Op {
	case Gather:
		return args[0].Gather(n.Index)
	case Scatter, ScatterMax:
		return args[0].scatter(n.Op, n.Index, n.Len)
	case Concat:
		return Join(args...)
	case Call:
		return n.Function.Call(args[0].Repeat(n.Args[0].Len))
	case Pow:
		return args[0].power(n.Rat)
	}
	return Apply(n.Op, args...)
}

// Substitute returns a function that rewrites expressions with replacement in place of old.
func Substitute(old, replacement *Node) func(*Node) *Node {
	return memoize(func(self func(*Node) *Node, n *Node) *Node {
		if n == old {
			return replacement
		}
		if n.IsConstant() {
			return n
		}
		return n.rebuild(self)
	})
}
