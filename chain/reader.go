package chain

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
)

// A Reader computes a user's formula at one point in each lane, in float64. It is for one goroutine.
type Reader struct {
	// The caller fills Points, with one row for each coordinate, and Run fills the rest.
	Points, Values, Logs []float64

	role    string
	machine *vm.Machine
}

// NewReader returns one with that many lanes, a multiple of 8.
func (c *Chain) NewReader(o *model.Observable, lanes int) *Reader {
	r := &Reader{Points: kernel.NewRows(o.Input.Len * lanes), Values: kernel.NewRows(lanes), Logs: kernel.NewRows(lanes), role: o.Role}
	r.machine = c.Bind(vm.Compile(o.Value, o.Log), lanes, func(*graph.Node) []float64 { return r.Points }, r.Values, r.Logs)
	return r
}

// Bind readies a program of the caller's own, on the chain's kernels.
func (c *Chain) Bind(program *vm.Program, lanes int, input func(*graph.Node) []float64, outputs ...[]float64) *vm.Machine {
	return program.Bind(c.kernels, lanes, input, outputs...)
}

// Set puts a point in a lane.
func (r *Reader) Set(lane int, point []float64) { setColumn(r.Points, len(r.Values), lane, point) }

// Run computes every lane.
func (r *Reader) Run() { r.machine.Run() }

// Check returns an error if a lane's value is negative or undefined.
func (r *Reader) Check(lane int) error {
	if value := r.Values[lane]; value < 0 || math.IsNaN(value) && math.IsNaN(r.Logs[lane]) {
		return fault.Inputf("%s must be a number that is not negative, and it is %.6g at %s", r.role, value, model.FormatVector(column(r.Points, len(r.Values), lane)))
	}
	return nil
}

// At returns the value at one point, through the first lane.
func (r *Reader) At(point []float64) (float64, error) {
	r.Set(0, point)
	r.Run()
	return r.Values[0], r.Check(0)
}
