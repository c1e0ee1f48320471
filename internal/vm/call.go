package vm

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
)

// call schedules a black box, which reads and writes whole values. The calls of
// a stage make a loop of no passes, so they run before its kernels.
func (c *compiler) call(n *graph.Node) operand {
	if n.Function.HasSlopes() && c.uses[n.WithSlopes()] > 0 { // one callback gives both
		return operand{c.operand(n.WithSlopes()).value, graph.Span(0, n.Len)}
	}
	argument := c.operand(n.Args[0])
	if v := argument.value; argument.index != nil || v.constant != nil || v.input != nil {
		argument = c.compute(kernel.Copy, n.Args[0].Len, []operand{argument})
	}
	argument.value.whole = true
	result := operand{value: &value{length: n.Len, whole: true, ready: argument.value.ready + 1}}
	l := c.loop(result.value.ready, 0)
	l.instructions = append(l.instructions, instruction{call: n, operands: []operand{argument, result}})
	return result
}

// A callback is a black box bound to its rows.
type callback struct {
	function          *graph.Function
	lanes             int
	argument, results []float64

	// Where all lanes hold one point, as in a probe, it is evaluated once and remembered.
	point, atPoint []float64
}

func (c *callback) run() {
	var point []float64
	for row := range slices.Chunk(c.argument, c.lanes) {
		if !slices.Equal(row[1:], row[:c.lanes-1]) {
			c.function.Evaluate(c.argument, c.results)
			return
		}
		point = append(point, row[0])
	}
	if !slices.Equal(point, c.point) {
		c.point, c.atPoint = point, make([]float64, len(c.results)/c.lanes)
		c.function.Evaluate(c.point, c.atPoint)
	}
	for i, x := range c.atPoint {
		kernel.Fill(c.results[i*c.lanes:][:c.lanes], x)
	}
}
