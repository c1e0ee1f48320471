package model

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/stan"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// A Place is a position in a model's source.
type Place = syntax.Place

// A Written is the log density as Stan would compute it: in float64, with nothing rewritten. It is for one goroutine.
type Written struct {
	*stan.Written
	model         *Model
	machine       *vm.Machine
	input, output []float64
}

// AsWritten compiles the source anew, for the packages of this module. It returns nil for a black box or a chain of the user's own.
func (m *Model) AsWritten() *Written {
	if m.written == nil {
		return nil
	}
	w := &Written{Written: m.written(), model: m, input: kernel.NewRows(m.Dim() * kernel.Vector), output: kernel.NewRows(kernel.Vector)}
	w.machine = vm.Compile(w.Node).Bind(kernel.Available()[0], kernel.Vector, func(*graph.Node) []float64 { return w.input }, w.output)
	return w
}

// Culprit names the place in the source at which the log density fails at a point, or is empty.
func (m *Model) Culprit(at Point) string {
	if m.written == nil {
		return ""
	}
	return m.written().Culprit(at.rounded)
}

// WithoutSource returns the same target with no written form, so that no rounding is found in it.
func (m *Model) WithoutSource() *Model {
	other := *m
	other.written = nil
	return &other
}

// Fails reports, for each point, whether the log density comes out as ±∞ or NaN.
func (w *Written) Fails(points ...[]float64) []bool {
	var fails []bool
	w.model.Spend(len(points))
	for batch := range slices.Chunk(points, kernel.Vector) {
		for k := range w.input {
			w.input[k] = batch[k%kernel.Vector%len(batch)][k/kernel.Vector]
		}
		w.machine.Run()
		for _, x := range w.output[:len(batch)] {
			fails = append(fails, x-x != 0)
		}
	}
	return fails
}
