// Package kernel applies one operation to every lane of a row of float64.
//
// Each [Set] gives the same bits as every other, apart from the payload of a NaN.
package kernel

import (
	"fmt"
	"unsafe"

	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

//go:generate go run ./gen

// Vector is the number of lanes in the widest register. Row lengths are multiples of it.
const Vector = 8

// An Op names a kernel.
type Op uint8

type signature struct {
	name            string
	inputs, outputs int
}

func (op Op) String() string { return signatures[op].name }

// Operands counts the rows that a kernel only reads, and those that it writes.
func (op Op) Operands() (inputs, outputs int) { return signatures[op].inputs, signatures[op].outputs }

// A Set is the kernels for one kind of processor. It is safe for concurrent use.
type Set struct {
	name         string
	descriptions *[opCount]lane.Kernel
	functions    [opCount]func(*frame)
}

// Describe returns the primitives that make up a kernel, or nil in the portable set.
func (s *Set) Describe(op Op) *lane.Kernel {
	if s.descriptions == nil {
		return nil
	}
	return &s.descriptions[op]
}

// Name is avx512, avx2 or portable.
func (s *Set) Name() string { return s.name }

// Available lists the sets that this processor runs, fastest first.
func Available() []*Set { return append(accelerated(), portable) }

// A frame holds a kernel's arguments. The assembly depends on its layout.
type frame struct {
	lanes    int
	operands [6]operand
}

type operand struct {
	first  *float64
	stride int // bytes from lane to lane
}

func (o operand) at(i int) *float64 {
	return (*float64)(unsafe.Add(unsafe.Pointer(o.first), i*o.stride))
}

// A Call is a kernel bound to its rows.
type Call struct {
	function func(*frame)
	frame    frame
}

// Bind prepares op over that many lanes. The rows are its inputs, then its
// outputs; an output may be one of the inputs. An input of exactly [Vector]
// lanes is repeated along the row, which is how constants are passed.
func (s *Set) Bind(op Op, lanes int, rows ...[]float64) Call {
	inputs, outputs := op.Operands()
	if len(rows) != inputs+outputs || lanes%Vector != 0 {
		panic(fmt.Sprintf("kernel: %v bound to %d rows of %d lanes", op, len(rows), lanes))
	}
	call := Call{function: s.functions[op], frame: frame{lanes: lanes}}
	for i, row := range rows {
		if i < inputs && len(row) == Vector && lanes > Vector {
			call.frame.operands[i] = operand{&row[0], 0}
		} else {
			call.frame.operands[i] = operand{&row[:lanes:len(row)][0], 8}
		}
	}
	return call
}

// Run applies the kernel.
func (c *Call) Run() { c.function(&c.frame) }

// Move points an operand at the row that starts at first, which must be as
// long as the row it replaces.
func (c *Call) Move(operand int, first *float64) { c.frame.operands[operand].first = first }

// Calls is a sequence of kernels.
type Calls []Call

// Run applies each kernel in turn.
func (calls Calls) Run() {
	for i := range calls {
		calls[i].Run()
	}
}

// Pad rounds a number of lanes up to whole vectors.
func Pad(lanes int) int { return (lanes + Vector - 1) / Vector * Vector }

// NewRows returns n zeros that start on a cache line.
func NewRows(n int) []float64 {
	memory := make([]float64, n+Vector)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % 64 / 8)
	return memory[skip : skip+n : skip+n]
}

// Constant returns an input that is x in every lane.
func Constant(x float64) []float64 {
	row := NewRows(Vector)
	Fill(row, x)
	return row
}

// Fill sets every lane to x.
func Fill(row []float64, x float64) {
	for i := range row {
		row[i] = x
	}
}

func choose(condition bool, x, y float64) float64 {
	if condition {
		return x
	}
	return y
}

// lesser and greater return y for a NaN or for equal zeros, as x86 does.
func lesser(x, y float64) float64  { return choose(x < y, x, y) }
func greater(x, y float64) float64 { return choose(x > y, x, y) }
