package vm

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// A routine is loops that run on the kernels until machine code would have paid for itself.
type routine struct {
	set   *kernel.Set
	lanes int
	loops []native.Loop

	runs, hotAt int
	kernels     []kernelLoop
	code        *native.Code
}

func (r *routine) run() {
	if r.runs++; r.hotAt == 0 {
		r.hotAt = r.breakEven()
	}
	if r.runs == r.hotAt {
		r.generate()
	}
	if r.code != nil {
		r.code.Run()
		return
	}
	if r.kernels == nil {
		r.kernels = bindKernels(r.set, r.lanes, r.loops)
	}
	for i := range r.kernels {
		r.kernels[i].run()
	}
}

// generate moves to machine code. Where the system refuses that, the kernels carry on.
func (r *routine) generate() {
	if code, err := native.Compile(r.set, r.lanes, r.loops); err == nil {
		r.code, r.kernels = code, nil
	}
}

// Rough costs in nanoseconds. They decide when code is made, and so change no result.
const (
	costOfCode, costOfPrimitive = 100e3, 2000
	savedByCall, savedByLane    = 3, 0.07
)

// maxPrimitives limits a routine's machine code to about 0.2 s of making. More would
// overflow the caches, and gain little.
const maxPrimitives = 100_000

// breakEven is the run by which machine code would have saved the time to make it.
func (r *routine) breakEven() int {
	if len(r.loops) == 0 || !native.Supports(r.set) {
		return math.MaxInt
	}
	size, calls := 0, 0.0
	for _, l := range r.loops {
		size, calls = size+native.Size(r.set, l.Instructions...), calls+float64(l.Passes)*float64(len(l.Instructions))
	}
	if size > maxPrimitives {
		return math.MaxInt
	}
	return 1 + int((costOfCode+costOfPrimitive*float64(size))/calls/(savedByCall+savedByLane*float64(r.lanes)))
}
