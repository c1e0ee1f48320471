// Package box examines a log density that can only be called: how far out its
// float64 values can be trusted, and what a formula would have shown at a glance.
package box

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A Box is the function behind a model. Its searches expect overflow, so here a NaN is no failure.
type Box struct {
	function *graph.Function
	dim      int
	spend    func(evaluations int)
}

// Of returns the box behind a model, or nil if the model has a formula.
func Of(m *model.Model) *Box {
	if function := m.Function(); function != nil {
		return &Box{function.Unchecked(), m.Dim(), m.Spend}
	}
	return nil
}

// HasGradient reports whether the box came with a gradient.
func (b *Box) HasGradient() bool { return b.function.HasSlopes() }

// values returns log π at each point.
func (b *Box) values(points [][]float64) []float64 { return b.evaluate(b.function, points) }

// evaluate returns the rows of a function's results.
func (b *Box) evaluate(f *graph.Function, points [][]float64) []float64 {
	b.spend(len(points))
	if len(points) == 0 {
		return nil
	}
	rows, results := make([]float64, len(points)*len(points[0])), make([]float64, len(points)*f.Results())
	for k, point := range points {
		for i, x := range point {
			rows[i*len(points)+k] = x
		}
	}
	f.Evaluate(rows, results)
	return results
}

// directions returns unit vectors that depend on no seed. The first two lie in the positive and negative orthants.
func (b *Box) directions(purpose string, count int) [][]float64 {
	if b.dim == 1 {
		return [][]float64{{1}, {-1}}
	}
	directions := make([][]float64, count)
	for k := range directions {
		directions[k] = noise.Key(0).Named(purpose).Derive(uint64(k)).Direction(b.dim)
		for i := 0; i < b.dim && k < 2; i++ {
			directions[k][i] = math.Copysign(directions[k][i], 0.5-float64(k))
		}
	}
	return directions
}

func scaled(radius float64, directions [][]float64) [][]float64 {
	points := make([][]float64, len(directions))
	for k, direction := range directions {
		points[k] = sphere.Scaled(radius, direction)
	}
	return points
}

func isFinite(x float64) bool { return x-x == 0 }

func allFinite(x []float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return !isFinite(x) })
}
