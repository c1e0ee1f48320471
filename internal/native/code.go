package native

import (
	"errors"
	"math"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/fluidlim/fluidlim/internal/kernel"
)

// Supports reports whether machine code is made for a set. FLUIDLIM_NATIVE=off turns it off for all.
func Supports(set *kernel.Set) bool {
	return set.Describe(kernel.Copy) != nil && os.Getenv("FLUIDLIM_NATIVE") != "off"
}

// burst bounds the primitives times lanes of one call, to some tens of microseconds. Go cannot preempt machine code.
const burst = 1 << 21

// All live code takes at most maxBytes, and each piece counts as at least minBytes.
// That keeps well within the number of mappings that a process may have.
const minBytes, maxBytes = 16 << 10, 256 << 20

var liveBytes atomic.Int64

// Code is loops as machine code, bound to their memory. It is for one goroutine.
type Code struct {
	functions []function
	frame     *float64
	loops     []Loop // keeps alive the memory whose addresses the code holds
}

type function struct {
	entry            uintptr
	repeats, perCall int
}

// Compile returns the code for loops over that many lanes. It fails where the system
// forbids executable memory, or the process has too much of it.
func Compile(set *kernel.Set, lanes int, loops []Loop) (*Code, error) {
	if !Supports(set) || liveBytes.Load() > maxBytes {
		return nil, errors.ErrUnsupported
	}
	operands := loops[0].Instructions[0].Operands
	return compile(set, lanes, loops, uintptr(unsafe.Pointer(&operands[len(operands)-1].Memory[0])))
}

// compile counts addresses from origin. Those within a gigabyte of it take no extra instruction.
func compile(set *kernel.Set, lanes int, loops []Loop, origin uintptr) (*Code, error) {
	a := &assembler{encoder: encoder{avx512: set.Name() == "avx512"}, lanes: lanes, origin: origin, constantAt: map[uint64]int{}}
	segments, needed := plan(set, loops), map[*Array]bool{}
	c := &Code{functions: make([]function, len(segments)), loops: loops}
	for i, s := range slices.Backward(segments) {
		t := newTrace(set, lanes, s)
		t.prune(needed)
		c.functions[i] = function{uintptr(a.function(t)), s.repeats, max(1, burst/s.size/lanes)}
	}

	below := kernel.Pad(len(a.constants))
	memory := kernel.NewRows(below + (a.slots+1)*kernel.Vector)
	for i, bits := range a.constants {
		memory[below-1-i] = math.Float64frombits(bits)
	}
	c.frame = &memory[below]

	start, release, err := install(a.text)
	if err != nil {
		return nil, err
	}
	size := int64(max(len(a.text), minBytes))
	liveBytes.Add(size)
	runtime.AddCleanup(c, func(size int64) {
		release()
		liveBytes.Add(-size)
	}, size)
	for i := range c.functions {
		c.functions[i].entry += start
	}
	return c, nil
}

// Run runs the loops.
func (c *Code) Run() {
	for _, f := range c.functions {
		for from := 0; from < f.repeats; from += f.perCall {
			c.call(f.entry, from, min(from+f.perCall, f.repeats))
		}
	}
}

// call is a function of its own because Go preempts a goroutine as it enters one.
//
//go:noinline
func (c *Code) call(entry uintptr, from, to int) {
	enter(entry, c.frame, from, to)
	runtime.KeepAlive(c)
}
