package chain

import (
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// Slopes evaluates ∇log π in float64, for rows of points. It is for one goroutine.
type Slopes struct {
	// The caller fills Positions, and Run fills the rest. Vectors have one row for each coordinate.
	Positions, Gradients, LogDensities []float64

	chain   *Chain
	machine *vm.Machine
}

// NewSlopes returns one with that many lanes, a multiple of 8.
func (c *Chain) NewSlopes(lanes int) *Slopes {
	s := &Slopes{Positions: kernel.NewRows(c.Dim() * lanes), Gradients: kernel.NewRows(c.Dim() * lanes), chain: c, LogDensities: kernel.NewRows(lanes)}
	logDensity, position := c.Model.Graph()
	outputs := []*graph.Node{logDensity}
	if c.HasGradient() {
		outputs = append(outputs, graph.Gradient(logDensity, position))
	}
	s.machine = vm.Compile(outputs...).Bind(c.kernels, lanes, func(*graph.Node) []float64 { return s.Positions }, s.LogDensities, s.Gradients)
	return s
}

// HasGradient reports whether the model is a target that comes with a gradient.
func (c *Chain) HasGradient() bool {
	return c.own == nil && (c.BlackBox == nil || c.BlackBox.HasGradient())
}

// Run evaluates every lane. A black box with no gradient gets central differences, over a hundredth of a step.
func (s *Slopes) Run() {
	if !s.chain.HasGradient() {
		s.difference()
	}
	s.machine.Run()
}

func (s *Slopes) difference() {
	lanes := len(s.LogDensities)
	for i, size := range s.chain.sizes {
		row, slopes := s.Positions[i*lanes:][:lanes], s.Gradients[i*lanes:][:lanes]
		clear(slopes)
		for _, side := range []float64{size / 100, -size / 100} {
			for lane := range row {
				row[lane] += side
			}
			s.machine.Run()
			for lane := range row {
				row[lane], slopes[lane] = row[lane]-side, slopes[lane]+s.LogDensities[lane]/(2*side)
			}
		}
	}
}
