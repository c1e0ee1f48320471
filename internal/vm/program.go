// Package vm runs a graph over a tile of chains: at first by one kernel call for
// each operation and row, and as machine code once that would pay.
//
// A value of length n is n rows, and a row has one lane for each chain. Array
// operations of one length are fused into a loop over rows, so an intermediate
// array takes one row of memory however long it is.
package vm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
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
	loop     *loop
}

func (in instruction) inputs() []operand { return in.operands[:len(in.operands)-1] }
func (in instruction) result() *value    { return in.operands[len(in.operands)-1].value }

// An operand is a row of a value in each pass of a loop.
type operand struct {
	value *value
	native.Walk
}

// A value is a constant, an input, an output, or rows of scratch memory.
type value struct {
	length   int
	constant []float64
	input    *graph.Node
	output   bool

	loop   *loop // that computes it row by row, if any
	source int   // the position of its instruction while compiling, if it has a loop
	ready  int   // the first stage at which all of it can be read
	whole  bool  // is read outside its loop, so each row is kept
	first  int   // row of scratch memory
}

// all returns the operand that reads row i in pass i, or the only row of a scalar.
func all(v *value) operand { return operand{v, native.Walk{Step: min(v.length-1, 1)}} }

// isAll reports whether o, over that many passes, reads the whole of its value in order.
func (o operand) isAll(passes int) bool {
	return o.value.length == passes && o.Index == nil && o.First == 0 && (o.Step == 1 || passes == 1)
}

// simplest returns the walk over the same rows that has no index, if they are evenly spaced.
func simplest(w native.Walk, passes int) native.Walk {
	even := native.Walk{First: w.Row(0), Step: w.Row(min(passes-1, 1)) - w.Row(0)}
	for pass := 2; w.Index != nil && pass < passes; pass++ {
		if w.Row(pass) != even.Row(pass) {
			return w
		}
	}
	return even
}

func walkOf(index []int) native.Walk { return simplest(native.Walk{Step: 1, Index: index}, len(index)) }

// Rows is the number of rows of scratch memory that a machine needs.
func (p *Program) Rows() int { return p.rows }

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
	case o.Index != nil:
		return name + "[index[i]]"
	case o.Step == 0:
		return fmt.Sprintf("%s[%d]", name, o.First)
	case o.isAll(v.length):
		return name + "[i]"
	}
	return fmt.Sprintf("%s[%d%+di]", name, o.First, o.Step)
}
