// Package stan runs a Stan program, or a formula, once on a tape, and so compiles it to the expression graph.
//
// Sizes, loops and data are known, so they are worked out on the spot. A
// condition that depends on a parameter runs both ways, and selects.
package stan

//go:generate go test -run Manual -update

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/matrix"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// Limits on a program.
const (
	// A program may take BaseWork operations, and WorkPerDatum more for each number in its data, up to MaxWork.
	BaseWork     = 12_000_000
	WorkPerDatum = 200
	MaxWork      = 400_000_000
	// MaxNesting bounds calls within calls, and conditions on parameters within each other.
	MaxNesting = 2000
	// MaxExponent bounds the digits and the exponent of a decimal literal.
	MaxExponent = 1000
)

// An interpreter is for one run of one program. Its methods fail with [syntax.Fail].
type interpreter struct {
	matrix.Algebra
	formula   bool // "/" divides reals, and {a, b} is a vector
	functions map[string][]*syntax.Function
	block     syntax.Block

	frame   *frame
	target  []cell // the terms of the log density
	guards  int    // conditions on parameters, around the present statement
	journal []write
	nesting int

	offset       int // of the operation at hand, for errors
	work, budget int
	spare        []cell
	operations   map[any]*scalar.Function
	checked      map[string]bool  // constraints that some cells are known to meet
	gaps         map[[2]cell]cell // differences that are known without subtracting
	movingEnds   map[*syntax.Statement]bool
}

// A frame is one call of a function, or the program's blocks.
type frame struct {
	variables []*variable // by slot; nil out of scope
	context   uint64      // the calls that led here
	function  *syntax.Function
	loops     int
	exits
}

type variable struct {
	value
	name  string
	fixed bool // it cannot be assigned to
}

func newInterpreter(slots int) *interpreter {
	in := &interpreter{
		frame: &frame{variables: make([]*variable, slots)}, budget: BaseWork,
		functions: map[string][]*syntax.Function{}, operations: map[any]*scalar.Function{}, checked: map[string]bool{},
		gaps: map[[2]cell]cell{}, movingEnds: map[*syntax.Statement]bool{},
	}
	in.Algebra = matrix.NewAlgebra(trace.New(), in.spend)
	in.Origin = func() int { return in.offset }
	return in
}

// at makes offset the place of the operations and errors that follow.
func (in *interpreter) at(offset int) {
	in.offset = offset
	in.At(trace.Mix(in.frame.context, uint64(offset)))
}

func (in *interpreter) fail(format string, args ...any) { syntax.Fail(in.offset, format, args...) }

// spend counts the product of the sizes as work, before it is done.
func (in *interpreter) spend(sizes ...int) {
	work := 1.0
	for _, size := range sizes {
		work *= float64(max(size, 1))
	}
	if work > float64(in.budget-in.work) {
		in.fail("this computes more numbers than the limit of %d (%d, and %d for each number in the data)", in.budget, BaseWork, WorkPerDatum)
	}
	in.work += int(work)
}

func (in *interpreter) nest() {
	if in.nesting++; in.nesting > MaxNesting {
		in.fail("calls and conditions on parameters are nested deeper than the limit of %d", MaxNesting)
	}
}

// allocate returns a value of zeros.
func (in *interpreter) allocate(s shape) value {
	if len(s.dims) == 0 {
		if len(in.spare) == 0 {
			in.spare = make([]cell, 1024)
		}
		v := value{shape: s, cells: in.spare[:1:1]}
		in.spare = in.spare[1:]
		return v
	}
	in.spend(s.dims...)
	return value{shape: s, cells: make([]cell, count(s.dims))}
}

// generate returns the value whose cell i is f(i).
func (in *interpreter) generate(s shape, f func(i int) cell) value {
	v := in.allocate(s)
	for i := range v.cells {
		v.cells[i] = f(i)
	}
	return v
}

func (in *interpreter) scalar(x cell) value {
	v := in.allocate(shape{})
	v.cells[0] = x
	return v
}

func (in *interpreter) integer(x cell) value {
	v := in.scalar(x)
	v.integer = true
	return v
}

func number[T int | float64](x T) cell { return trace.Number(float64(x)) }

var (
	one         = number(1)
	notANumber  = number(math.NaN())
	zeroDensity = number(math.Inf(-1))
)

// whole returns a size or an index, which must not depend on a parameter.
func (in *interpreter) whole(x cell, role string) int {
	n, known := in.Known(x)
	switch {
	case !known || n != math.Trunc(n):
		in.fail("%s must be a constant whole number, which depends on no parameter or draw", role)
	case math.Abs(n) > 1e15:
		in.fail("%s is %g, which is past every limit", role, n)
	}
	return int(n)
}

func (in *interpreter) size(x cell) int {
	n := in.whole(x, "a size")
	if n < 0 {
		in.fail("a size cannot be negative, and this is %d", n)
	}
	return n
}

func (in *interpreter) mustBeInteger(v value, role string) {
	switch {
	case v.kind != scalarKind && !in.formula || v.kind == tupleKind:
		in.fail("%s must be an integer, not %v", role, v.shape)
	case !v.integer && !in.formula:
		in.fail("%s must be an integer, not a real", role)
	}
}

// operation returns the one function that key stands for, so that its uses are batched.
func (in *interpreter) operation(key any, define func() *scalar.Function) *scalar.Function {
	if in.operations[key] == nil {
		in.operations[key] = define()
	}
	return in.operations[key]
}
