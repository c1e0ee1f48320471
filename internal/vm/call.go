package vm

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// call schedules a black box, which reads and writes whole values. The calls of
// a stage make a loop of no passes, so they run before its kernels.
func (c *compiler) call(n *graph.Node) operand {
	if n.Function.HasSlopes() && c.uses[n.WithSlopes()] > 0 { // one callback gives both
		return operand{c.operand(n.WithSlopes()).value, simplest(native.Walk{Step: 1}, n.Len)}
	}
	argument := c.computed(n.Args[0])
	result := all(&value{length: n.Len, ready: argument.value.ready + 1})
	c.instructions = append(c.instructions, instruction{call: n, operands: []operand{argument, result}, loop: c.loop(result.value.ready, 0)})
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
