package vm

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

type compiler struct {
	uses         uses
	constants    constants
	operands     map[*graph.Node]operand
	loops        map[[2]int]*loop
	instructions []instruction // each after those that it depends on
}

// Compile returns a program that computes the outputs.
func Compile(outputs ...*graph.Node) *Program {
	outputs = graph.Lower(outputs)
	c := &compiler{uses: countUses(outputs), constants: constants{}, operands: map[*graph.Node]operand{}, loops: map[[2]int]*loop{}}
	p := &Program{}
	for _, n := range outputs {
		result := c.computed(n)
		if result.value.output {
			result = c.compute(kernel.Copy, n.Len, result)
		}
		result.value.output, p.outputs = true, append(p.outputs, result.value)
	}
	p.arrange(c)
	return p
}

func (c *compiler) operand(n *graph.Node) operand {
	result, ok := c.operands[n]
	if !ok {
		result = c.translate(n)
		c.operands[n] = result
	}
	return result
}

// computed returns n as the whole of a value that the program writes.
func (c *compiler) computed(n *graph.Node) operand {
	o := c.operand(n)
	if !o.isAll(n.Len) || o.value.constant != nil || o.value.input != nil {
		return c.compute(kernel.Copy, n.Len, o)
	}
	return o
}

func literal(x float64) operand { return all(&value{length: 1, constant: []float64{x}}) }

func (c *compiler) translate(n *graph.Node) operand {
	switch {
	case n.Op == graph.Gather:
		source, index := c.operand(n.Args[0]), n.Index
		if !source.isAll(n.Args[0].Len) { // some rows of an array
			index = make([]int, n.Len)
			for i, pass := range n.Index {
				index[i] = source.Row(pass)
			}
		}
		return operand{source.value, walkOf(index)}
	case n.IsConstant():
		return all(&value{length: n.Len, constant: c.constants.of(n)})
	case n.Op == graph.Input:
		return all(&value{length: n.Len, input: n, ready: 1}) // which leaves a stage for clearing totals
	case n.Op == graph.Call:
		return c.call(n)
	case n.Op == graph.Concat:
		joined, offset := &value{length: n.Len}, 0
		for _, part := range n.Args {
			place := operand{joined, simplest(native.Walk{First: offset, Step: 1}, part.Len)}
			l := c.schedule(kernel.Copy, part.Len, 0, []operand{c.operand(part)}, place)
			joined.ready, offset = max(joined.ready, l.completes()), offset+part.Len
		}
		return all(joined)
	case isScatter(n):
		return c.scatter(n)
	}
	op, args := c.uses.choose(n)
	return c.compute(op, n.Len, graph.Map(args, c.operand)...)
}

// compute schedules a new value.
func (c *compiler) compute(op kernel.Op, length int, inputs ...operand) operand {
	result := all(&value{length: length, source: len(c.instructions)})
	result.value.loop = c.schedule(op, length, 0, inputs, result)
	result.value.ready = result.value.loop.completes()
	return result
}

// completes is the first stage that can read all that l wrote. Each stage runs
// its scalars first, in order, and then its loops.
func (l *loop) completes() int {
	if l.length <= 1 {
		return l.stage
	}
	return l.stage + 1
}

// streams reports whether a loop of that length can read o as each row is made.
func (o operand) streams(length int) bool { return o.value.loop != nil && o.isAll(length) }

func earliest(length int, inputs []operand) int {
	stage := 0
	for _, in := range inputs {
		if in.streams(length) {
			stage = max(stage, in.value.loop.stage)
		} else {
			stage = max(stage, in.value.ready)
		}
	}
	return stage
}

// schedule gives an instruction to the first loop, from the given stage on, that can run it.
func (c *compiler) schedule(op kernel.Op, length, stage int, inputs []operand, result operand) *loop {
	l := c.loop(max(stage, earliest(length, inputs)), length)
	c.instructions = append(c.instructions, instruction{op: op, operands: append(slices.Clip(inputs), result), loop: l})
	return l
}

func (c *compiler) loop(stage, length int) *loop {
	key := [2]int{stage, length}
	if c.loops[key] == nil {
		c.loops[key] = &loop{stage: stage, length: length}
	}
	return c.loops[key]
}
