package vm

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/graph"
)

// An Evaluator computes outputs at one point, with the elements of each array as
// lanes. It compiles nothing, so it is the quickest way to a first value. It is
// safe for concurrent use, and does not take a black box.
type Evaluator struct {
	order     []*graph.Node // the nodes that are not constant
	constants constants
	lastUse   map[*graph.Node]*graph.Node
	outputs   []*graph.Node
}

// NewEvaluator prepares to evaluate the outputs, and computes what depends on data alone.
func NewEvaluator(outputs ...*graph.Node) *Evaluator {
	e := &Evaluator{constants: constants{}, lastUse: map[*graph.Node]*graph.Node{}, outputs: graph.Lower(outputs)}
	for _, n := range graph.Order(e.outputs...) {
		if n.IsConstant() {
			e.constants[n] = e.constants.of(n)
			continue
		}
		e.order = append(e.order, n)
		for _, arg := range n.Args {
			e.lastUse[arg] = n
		}
	}
	for _, n := range e.outputs {
		delete(e.lastUse, n)
	}
	return e
}

// Evaluate returns the outputs, for the one input. With a jitter, each result on
// the way is off by up to that relative amount: the change in an output then shows what rounding costs it.
func (e *Evaluator) Evaluate(input []float64, jitter float64) [][]float64 {
	values, state := make(map[*graph.Node][]float64), uint64(1)
	of := func(n *graph.Node) []float64 {
		if n.IsConstant() {
			return e.constants[n]
		}
		return values[n]
	}
	for _, n := range e.order {
		var result []float64
		if n.Op == graph.Input {
			result = append(result, input...)
		} else {
			result = fold(n, graph.Map(n.Args, of))
		}
		if copies := n.Op == graph.Gather || n.Op == graph.Concat || n.Op == graph.Select || n.Op == graph.Neg || n.Op == graph.Abs; jitter > 0 && !copies {
			for i := range result {
				state = state*6364136223846793005 + 1442695040888963407
				result[i] *= 1 + math.Copysign(jitter, float64(int64(state)))*(0.5+float64(state>>40&0xff)/512)
			}
		}
		values[n] = result
		for _, arg := range n.Args {
			if e.lastUse[arg] == n {
				delete(values, arg)
			}
		}
	}
	return graph.Map(e.outputs, of)
}
