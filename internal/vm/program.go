// Package vm runs a graph over a tile of chains, one kernel call per operation and row.
//
// A value of length n is n rows, and a row has one lane for each chain. Array
// operations of one length are fused into a loop over rows, so an intermediate
// array takes one row of memory however long it is.
package vm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
)

// A Program is a compiled graph. It is immutable.
type Program struct {
	loops   []*loop
	outputs []*value
	rows    int // of scratch memory
}

// A loop runs its instructions for each of its rows in turn.
type loop struct {
	stage, length int
	instructions  []instruction
}

// An instruction's last operand is its result.
type instruction struct {
	op       kernel.Op
	call     *graph.Node // in place of op
	operands []operand
}

// An operand reads row index[i] of a value in pass i of a loop. Without an
// index that is row i, or the only row of a scalar.
type operand struct {
	value *value
	index []int
}

// A value is a constant, an input, an output, or rows of scratch memory.
type value struct {
	length   int
	constant []float64
	input    *graph.Node
	output   bool

	loop  *loop // that computes it row by row, if any
	ready int   // the first stage at which all of it can be read
	whole bool  // is read outside its loop, so each row is kept
	first int   // row of scratch memory
}

type compiler struct {
	uses      uses
	constants constants
	operands  map[*graph.Node]operand
	loops     map[[2]int]*loop
}

// Compile returns a program that computes the outputs.
func Compile(outputs ...*graph.Node) *Program {
	outputs = graph.Lower(outputs)
	c := &compiler{countUses(outputs), constants{}, map[*graph.Node]operand{}, map[[2]int]*loop{}}
	p := &Program{}
	for _, n := range outputs {
		result := c.operand(n)
		if v := result.value; result.index != nil || v.constant != nil || v.input != nil || v.output {
			result = c.compute(kernel.Copy, n.Len, []operand{result})
		}
		result.value.output, result.value.whole = true, true
		p.outputs = append(p.outputs, result.value)
	}
	for _, l := range c.loops {
		p.loops = append(p.loops, l)
	}
	slices.SortFunc(p.loops, func(a, b *loop) int { return cmp.Or(a.stage-b.stage, a.length-b.length) })
	p.allocate()
	return p
}

// Rows is the number of rows of scratch memory that a machine needs.
func (p *Program) Rows() int { return p.rows }

func (c *compiler) operand(n *graph.Node) operand {
	result, ok := c.operands[n]
	if !ok {
		result = c.translate(n)
		c.operands[n] = result
	}
	return result
}

func (c *compiler) translate(n *graph.Node) operand {
	switch {
	case n.Op == graph.Gather:
		source := c.operand(n.Args[0])
		if source.index != nil { // of some rows of an array
			index := make([]int, n.Len)
			for i, row := range n.Index {
				index[i] = source.index[row]
			}
			return operand{source.value, index}
		}
		return operand{source.value, n.Index}
	case n.IsConstant():
		return operand{value: &value{length: n.Len, constant: c.constants.of(n)}}
	case n.Op == graph.Input:
		return operand{value: &value{length: n.Len, input: n}}
	case n.Op == graph.Call:
		return c.call(n)
	case n.Op == graph.Concat:
		joined, offset := &value{length: n.Len, whole: true}, 0
		for _, part := range n.Args {
			place := operand{joined, graph.Span(offset, offset+part.Len)}
			l := c.schedule(kernel.Copy, part.Len, 0, []operand{c.operand(part)}, place)
			joined.ready, offset = max(joined.ready, l.completes()), offset+part.Len
		}
		return operand{value: joined}
	}
	op, args := c.uses.choose(n)
	inputs := graph.Map(args, c.operand)
	if !isScatter(n) {
		return c.compute(op, n.Len, inputs)
	}

	total := &value{length: n.Len, whole: true}
	start := operand{value: &value{length: 1, constant: []float64{neutral(n)}}}
	stage := earliest(len(n.Index), inputs) - min(n.Len-1, 1) // an array is cleared a stage ahead
	cleared := c.schedule(kernel.Copy, n.Len, stage, []operand{start}, operand{value: total})
	total.ready = cleared.completes()
	place := operand{total, n.Index}
	total.ready = c.schedule(op, len(n.Index), 0, append(inputs, place), place).completes()
	return operand{value: total}
}

// compute schedules a new value.
func (c *compiler) compute(op kernel.Op, length int, inputs []operand) operand {
	result := &value{length: length}
	result.loop = c.schedule(op, length, 0, inputs, operand{value: result})
	result.ready = result.loop.completes()
	return operand{value: result}
}

// completes is the first stage that can read all that l wrote. Each stage runs
// its scalars first, in order, and then its loops.
func (l *loop) completes() int {
	if l.length == 1 {
		return l.stage
	}
	return l.stage + 1
}

// streams reports whether a loop of that length can read o as each row is made.
func (o operand) streams(length int) bool {
	return o.index == nil && o.value.loop != nil && o.value.length == length
}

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

// schedule appends an instruction to the first loop, from the given stage on, that can run it.
func (c *compiler) schedule(op kernel.Op, length, stage int, inputs []operand, result operand) *loop {
	l := c.loop(max(stage, earliest(length, inputs)), length)
	for _, in := range inputs {
		if !in.streams(length) || in.value.loop != l {
			in.value.whole = true
		}
	}
	l.instructions = append(l.instructions, instruction{op: op, operands: append(slices.Clip(inputs), result)})
	return l
}

func (c *compiler) loop(stage, length int) *loop {
	key := [2]int{stage, length}
	if c.loops[key] == nil {
		c.loops[key] = &loop{stage: stage, length: length}
	}
	return c.loops[key]
}

// String disassembles the program.
func (p *Program) String() string {
	var out strings.Builder
	for _, l := range p.loops {
		fmt.Fprintf(&out, "%d times:\n", max(l.length, 1))
		for _, in := range l.instructions {
			names := make([]string, len(in.operands))
			for i, o := range in.operands {
				names[i] = p.describe(o)
			}
			last, op := len(names)-1, in.op.String()
			if in.call != nil {
				op = in.call.Name
			}
			fmt.Fprintf(&out, "  %s = %v %s\n", names[last], op, strings.Join(names[:last], " "))
		}
	}
	return out.String()
}

func (p *Program) describe(o operand) string {
	v, name := o.value, fmt.Sprint("r", o.value.first)
	switch {
	case len(v.constant) == 1:
		return fmt.Sprint(v.constant[0])
	case v.constant != nil:
		name = "data"
	case v.input != nil:
		name = v.input.Name
	case v.output:
		name = fmt.Sprint("out", slices.Index(p.outputs, v))
	}
	switch {
	case v.rows() == 1:
		return name
	case len(o.index) == 1:
		return fmt.Sprint(name, o.index)
	case o.index != nil:
		return name + "[index[i]]"
	}
	return name + "[i]"
}
