package model

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
)

// A blackBox is a log density that can only be called.
type blackBox struct {
	parameters  []string
	hasGradient bool
	// evaluate fills a value for each point, and its gradient unless gradients
	// is empty. Points and gradients lie one after another.
	evaluate func(points, values, gradients []float64) error
	// blame adds what the box has to say to a fault in its answers.
	blame func(error) error
	cost  float64 // see [Model.Cost]
}

func (b blackBox) model() (*Model, error) {
	if len(b.parameters) == 0 || len(b.parameters) > MaxDimension {
		return nil, fault.Inputf("the density must name from 1 to the limit of %d parameters, not %d", MaxDimension, len(b.parameters))
	}
	seen := map[string]bool{}
	for i, name := range b.parameters {
		if strings.TrimSpace(name) == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || seen[name] {
			return nil, fault.Inputf("parameter %d is named %.40q: each needs a name of its own, in printable UTF-8", i+1, name)
		}
		seen[name] = true
	}
	var withGradient graph.Callback
	if b.hasGradient {
		withGradient = b.callback
	}
	g := graph.New()
	position, function := g.Input("position", len(b.parameters)), g.NewFunction("density", len(b.parameters), 1, b.callback, withGradient)
	if function.Check, function.Cost = b.check, b.cost; !b.hasGradient { // differences cost two values for each parameter
		function.Cost *= float64(len(b.parameters)) / 2
	}
	return newModel(b.parameters, position, function.Call(position)), nil
}

// callback evaluates rows of coordinates. Where there is no density the gradient is 0.
func (b blackBox) callback(points, results []float64, count int) error {
	dim, values, gradients := len(b.parameters), results[:count], make([]float64, len(results)-count)
	if err := b.evaluate(transposed(points, count), values, gradients); err != nil {
		return err
	}
	for i, slope := range gradients {
		if math.IsInf(values[i/dim], -1) {
			slope = 0
		}
		results[(1+i%dim)*count+i/dim] = slope
	}
	return nil
}

// transposed returns the columns of a matrix whose rows have that length.
func transposed(rows []float64, length int) []float64 {
	columns, height := make([]float64, len(rows)), len(rows)/length
	for i := range height {
		for j, x := range rows[i*length:][:length] {
			columns[j*height+i] = x
		}
	}
	return columns
}

// check refuses NaN and +∞. A gradient may be NaN on a cusp, but not beside it too.
func (b blackBox) check(points, results []float64, count int) error {
	for place, y := range results {
		if y == y && (place >= count || y <= math.MaxFloat64) {
			continue
		}
		x := make([]float64, len(b.parameters))
		for i := range x {
			x[i] = points[i*count+place%count]
		}
		if place < count {
			return b.blame(fault.Inputf("the log density is %v at %s, for %s; where the density is zero, return -Inf", y, FormatVector(x), ListNames(b.parameters)))
		}
		beside, answer := slices.Clone(x), make([]float64, 1+len(x))
		for i := range beside {
			beside[i] += 1e-9 * (1 + math.Abs(x[i])) * math.Cos(float64(i))
		}
		if err := b.callback(beside, answer, 1); err != nil {
			return err
		} else if floats.HasNaN(answer) {
			return b.blame(fault.Inputf("the gradient is NaN at %s, for %s", FormatVector(x), ListNames(b.parameters)))
		}
	}
	return nil
}

// Function returns the black box that log π is, or nil for a model with a
// formula. It is for the packages of this module.
func (m *Model) Function() *graph.Function { return m.logDensity.Function }

// WithFunction returns the model of a variant of [Model.Function].
func (m *Model) WithFunction(f *graph.Function) *Model {
	return newModel(m.parameters, m.position, f.Call(m.position)).Metered(m.meter)
}

// Err returns the first failure of the code that the model calls, such as a
// crash or a NaN. From then on every value of the model is NaN.
func (m *Model) Err() error { return m.position.Graph().Err() }

// Guard runs work on a model. If code that the model calls fails, that cancels
// the work's context, and is returned in place of the work's result.
func Guard[T any](ctx context.Context, m *Model, work func(context.Context) (T, error)) (T, error) {
	if m == nil {
		return work(ctx)
	}
	return graph.Guard(ctx, m.position.Graph(), work)
}
