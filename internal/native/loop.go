// Package native fuses loops of kernels into x86 machine code at run time.
//
// The code is made of the same primitives as the kernels, so it gives the same
// bits, apart from the payload of a NaN. It keeps intermediate rows in
// registers, and walks over rows without returning to Go.
package native

import "github.com/fluidlim/fluidlim/internal/kernel"

// A Loop runs its instructions in order, for each of its passes in turn.
type Loop struct {
	Passes       int
	Instructions []Instruction
}

// An Instruction is a kernel with its inputs, then its outputs.
type Instruction struct {
	Op       kernel.Op
	Operands []Operand
}

// An Operand is a row of an array in each pass.
type Operand struct {
	*Array
	Walk
}

// An Array is rows of equal width. Two arrays may share rows, unless a loop
// of several passes needs both at once and writes one.
type Array struct {
	Memory []float64
	// Width is the numbers in a row. If that is less than the lanes, the first stands for them all.
	Width int
	// Constant says that the memory never changes, and Kept that it is read after the
	// loops have run. The code need not write the rows of an array that is not kept.
	Constant, Kept bool
}

// A Walk visits row First + Step·pass, or the row that Index holds at that position.
type Walk struct {
	First, Step int
	Index       []int
}

// Row is the row visited in a pass.
func (w Walk) Row(pass int) int {
	if w.Index != nil {
		return w.Index[w.First+w.Step*pass]
	}
	return w.First + w.Step*pass
}

// Every returns the walk over the passes first, first + step, and so on.
func (w Walk) Every(step, first int) Walk {
	return Walk{w.First + w.Step*first, w.Step * step, w.Index}
}
