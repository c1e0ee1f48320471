package trace

import (
	"math"
	"strconv"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// A folder computes a function of numbers from its one definition as a graph.
type folder struct {
	machine *vm.Machine
	rows    [][]float64
	result  []float64
	args    []float64 // of the latest call
}

func (t *Tape) fold(f *scalar.Function, args []float64) float64 {
	if t.folders[f] == nil {
		t.folders[f] = newFolder(f, len(args))
	}
	state := t.folders[f]
	copy(state.args, args)
	if f.OnData != nil {
		return f.OnData(state.args)
	}
	for i, x := range args {
		kernel.Fill(state.rows[i], x)
	}
	state.machine.Run()
	return state.result[0]
}

func newFolder(f *scalar.Function, arity int) *folder {
	state := &folder{args: make([]float64, arity)}
	if f.OnData != nil {
		return state
	}
	g, inputs, rows := graph.New(), make([]*graph.Node, arity), map[*graph.Node][]float64{}
	for i := range inputs {
		inputs[i] = g.Input(strconv.Itoa(i), 1)
		rows[inputs[i]] = kernel.NewRows(kernel.Vector)
		state.rows = append(state.rows, rows[inputs[i]])
	}
	state.result = kernel.NewRows(kernel.Vector)
	program := vm.Compile(graph.ToLogSpace(f.Build(g, inputs)))
	state.machine = program.Bind(kernel.Available()[0], kernel.Vector, func(n *graph.Node) []float64 { return rows[n] }, state.result)
	return state
}

// Data are decimals, so 1 − 0.7 must be 0.3 and not its neighbour in float64:
// a slope of 4e-17 decides a verdict at radius 1e100. A short decimal has at
// most 15 digits, up to 9 of them after the point.
const (
	maxScale  = 1e9
	maxDigits = 1e15
)

// asDecimal returns x as whole/scale, for the least power of ten.
func asDecimal(x float64) (whole, scale float64, ok bool) {
	if x == math.Trunc(x) {
		return x, 1, math.Abs(x) < maxDigits
	}
	if math.Abs(x) < maxDigits/maxScale && math.RoundToEven(x*maxScale)/maxScale != x {
		return 0, 0, false
	}
	for scale = 10; scale <= maxScale; scale *= 10 {
		if whole = math.RoundToEven(x * scale); whole/scale == x {
			return whole, scale, math.Abs(whole) < maxDigits
		}
	}
	return 0, 0, false
}

// addDecimals, and those below, also report whether the result is exact.
func addDecimals(x, y float64) (float64, bool) {
	if x == 0 || y == 0 {
		return x + y, true
	}
	if a, s, ok := asDecimal(x); ok {
		if b, u, ok := asDecimal(y); ok {
			scale := max(s, u)
			if a, b = a*(scale/s), b*(scale/u); math.Abs(a)+math.Abs(b) < maxDigits {
				return (a + b) / scale, true
			}
		}
	}
	return x + y, false
}

func multiplyDecimals(x, y float64) (float64, bool) {
	if a, s, ok := asDecimal(x); ok {
		if b, u, ok := asDecimal(y); ok && math.Abs(a*b) < maxDigits {
			return a * b / (s * u), true
		}
	}
	return x * y, false
}

func divideDecimals(x, y float64) (float64, bool) {
	quotient := math.RoundToEven(x/y*maxScale) / maxScale
	if back, exact := multiplyDecimals(quotient, y); exact && back == x {
		return quotient, true
	}
	return x / y, false
}
