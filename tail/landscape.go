package tail

import (
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
)

// A landscape is a target in a frame. It is safe for concurrent use.
type landscape struct {
	Frame
	// HasPole keeps the searches from closing in on a peak, which there would never end. Set it between searches.
	HasPole                 bool
	dim                     int
	heights, slopes, errors *vm.Program
	evaluations             atomic.Int64
	spend                   func(evaluations int)
}

func newLandscape(m *model.Model, frame Frame) *landscape {
	logDensity, position := m.Graph()
	return &landscape{
		Frame: frame, dim: m.Dim(), spend: m.Spend,
		heights: vm.Compile(logDensity), slopes: vm.Compile(logDensity, graph.Gradient(logDensity, position)),
		errors: vm.Compile(graph.RoundingError(logDensity, false)),
	}
}

// A gauge evaluates batches of points in float64. It is for one goroutine.
type gauge struct {
	*landscape
	lanes                  int
	input, value, gradient []float64
	machines               map[*vm.Program]*vm.Machine
}

func (l *landscape) newGauge() *gauge {
	lanes := min(kernel.Pad(2*l.dim), 16)
	return &gauge{l, lanes, kernel.NewRows(l.dim * lanes), kernel.NewRows(lanes), kernel.NewRows(l.dim * lanes), map[*vm.Program]*vm.Machine{}}
}

// run returns the program's first output at each point, and fills the rows of gradients if that is given.
func (g *gauge) run(program *vm.Program, points [][]float64, gradients *mat.Dense) []float64 {
	if g.machines[program] == nil {
		g.machines[program] = program.Bind(kernel.Available()[0], g.lanes, func(*graph.Node) []float64 { return g.input }, g.value, g.gradient)
	}
	g.evaluations.Add(int64(len(points)))
	g.spend(len(points))
	values := make([]float64, len(points))
	for first := 0; first < len(points); first += g.lanes {
		count := min(g.lanes, len(points)-first)
		var x []float64
		for lane := range g.lanes {
			if lane < count {
				x = g.Along(points[first+lane], 1)
			}
			for i, coordinate := range x {
				g.input[i*g.lanes+lane] = coordinate
			}
		}
		g.machines[program].Run()
		copy(values[first:], g.value[:count])
		for k := 0; gradients != nil && k < count*g.dim; k++ {
			gradients.Set(first+k%count, k/count, g.gradient[k/count*g.lanes+k%count])
		}
	}
	return values
}

// height is log π at each point, and −∞ where that is not finite.
func (g *gauge) height(points ...[]float64) []float64 {
	return finiteOrLowest(g.run(g.heights, points, nil))
}

// slope also returns the gradients in the frame, one to a row.
func (g *gauge) slope(points [][]float64) ([]float64, *mat.Dense) {
	gradients := mat.NewDense(len(points), g.dim, nil)
	values := finiteOrLowest(g.run(g.slopes, points, gradients))
	for i := range points {
		if row := gradients.RawRowView(i); math.IsInf(values[i], -1) || !(floats.Norm(row, 1) < 1e150) {
			values[i] = math.Inf(-1)
			clear(row)
		}
	}
	var framed mat.Dense
	framed.Mul(gradients, g.matrix)
	return values, &framed
}

// rounding bounds the error of log π.
func (g *gauge) rounding(z []float64) float64 { return g.run(g.errors, [][]float64{z}, nil)[0] }

func finiteOrLowest(values []float64) []float64 {
	for i, x := range values {
		if x-x != 0 {
			values[i] = math.Inf(-1)
		}
	}
	return values
}
