package trace

import (
	"math"
	"slices"
	"sync"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// A Written is one result as a program in float64 computes it. Each operation of
// the source is as accurate as it can be, but sees only the rounded values of its arguments.
type Written struct {
	Node *graph.Node

	builder *builder
	result  Real
	values  func() (*vm.Evaluator, []int) // of every batch, and where each starts
}

// AsWritten builds a result so that no rewrite reaches across two origins.
func (t *Tape) AsWritten(result Real) *Written {
	t.sealed = true
	b := &builder{plan: t.newPlan([][]Real{{result}}), graph: graph.New(), reader: math.MinInt}
	return &Written{finish(b.assemble([]Real{result})), b, result, sync.OnceValues(func() (*vm.Evaluator, []int) {
		nodes, starts := make([]*node, len(b.batches)), make([]int, len(b.batches)+1)
		for k := range nodes {
			nodes[k] = b.node(int32(k))
			starts[k+1] = starts[k] + nodes[k].Len
		}
		return vm.NewEvaluator(finish(graph.Join(nodes...))), starts
	})}
}

// read returns a batch for use by another. The seal, log(eˣ + 0), is x in a form that no rewrite looks into.
func (b *builder) read(number int32) *node {
	n := b.node(number)
	if !b.sealed || n.IsConstant() || b.originOf(b.batches[number].members[0]) == b.reader {
		return n
	}
	return n.LogAddExp(n.Number(math.Inf(-1)))
}

// finish rewrites what lies between the seals, and then removes them.
func finish(n *node) *node {
	nothing := n.Number(math.Inf(-1))
	return graph.Rewrite(func(n *node, image func(*node) *node) *node {
		if i := slices.Index(n.Args, nothing); n.Op == graph.LogAddExp && i >= 0 {
			return image(n.Args[1-i])
		}
		return nil
	})(graph.ToLogSpace(n))
}

func (t *Tape) originOf(id int32) int { return t.origins[t.entries[id].site] }

// addsOne reports whether an entry is a sum such as 1 − p.
func (t *Tape) addsOne(id int32) bool {
	return t.functionOf(id) == sum && slices.Contains(t.argsOf(id), Number(1))
}

// A Link is an operation through which a result failed.
type Link struct {
	Origin  int
	Value   float64
	AddsOne bool
}

// Blame says why the result is not finite at a point. Each link gave the one before it
// an argument of 0, ±1, ±∞ or NaN, and the value stopped being finite at the link broken.
func (w *Written) Blame(point []float64) (links []Link, broken int) {
	b := w.builder
	evaluator, starts := w.values()
	values := evaluator.Evaluate(point, 0)[0]
	value := func(r Real) float64 {
		if r.IsNumber() {
			return r.Float()
		}
		return values[starts[b.batchOf[r.id()]]+int(b.positions[r.id()])]
	}
	// source returns an argument that was computed from the point, and has such a value.
	source := func(id int32, extreme func(float64) bool) (Real, bool) {
		args := b.operands(id)
		if b.functionOf(id) == choice {
			if condition := args[0]; value(condition) > 0 {
				args = args[1:2]
			} else {
				args = args[2:]
			}
		}
		for _, r := range args {
			if !r.IsNumber() && extreme(value(r)) && b.functionOf(r.id()) != nil && !b.functionOf(r.id()).Integer && !b.node(b.batchOf[r.id()]).IsConstant() {
				return r, true
			}
		}
		return 0, false
	}
	notFinite := func(x float64) bool { return x-x != 0 }
	at := w.result
	if at.IsNumber() || !notFinite(value(at)) {
		return nil, 0
	}
	for found, lost := true, true; found; {
		id := at.id()
		if len(links) == 0 || links[len(links)-1].Origin != b.originOf(id) {
			links = append(links, Link{b.originOf(id), value(at), b.addsOne(id)})
		}
		if lost = lost && notFinite(value(at)); lost {
			broken = len(links) - 1
		}
		for _, extreme := range []func(float64) bool{notFinite, func(x float64) bool { return x == 0 }, func(x float64) bool { return math.Abs(x) == 1 }} {
			if at, found = source(id, extreme); found {
				break
			}
		}
	}
	return links, broken
}

// Undefined returns the origin of an operation that reads a plain NaN, and so makes one of the results NaN for every input.
func (t *Tape) Undefined(results []Real) (origin int, found bool) {
	isNaN := func(r Real) bool { return r.IsNumber() && math.IsNaN(r.Float()) }
	if !slices.ContainsFunc(t.args, isNaN) {
		return 0, false
	}
	reaches := make([]bool, len(t.entries))
	mark := func(list []Real) {
		for _, r := range list {
			if !r.IsNumber() {
				reaches[r.id()] = true
			}
		}
	}
	mark(results)
	for id := int32(len(t.entries)) - 1; id >= 0; id-- {
		// Choices, tests, fmin and fmax can pass over a NaN.
		if f := t.functionOf(id); !reaches[id] || f == nil || f == choice || f.Integer || f.Name == "fmin" || f.Name == "fmax" {
			continue
		}
		if mark(t.argsOf(id)); slices.ContainsFunc(t.argsOf(id), isNaN) {
			return t.originOf(id), true
		}
	}
	return 0, false
}
