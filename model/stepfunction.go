package model

import (
	"math"
	"slices"
	"sync"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/stan"
)

// A StepFunction is a chain of the user's own, written in Go. It is a black
// box, trusted only as far out as a float64 state shows a step.
type StepFunction struct {
	// Parameters names the coordinates of the state.
	Parameters []string
	// Lower and Upper, if given, bound each coordinate, and may be infinite.
	Lower, Upper []float64
	// Normals and Uniforms are how many draws of each kind a step takes.
	Normals, Uniforms int
	// Step fills next, given the state x, standard normal draws, and draws that are
	// uniform on (0, 1). It must have no other source of randomness. A NaN, a state
	// outside the bounds or a panic is an error of the analysis that meets it.
	Step func(next, x, normal, uniform []float64)
	// Concurrent allows calls from several goroutines at once.
	Concurrent bool
}

// Compile returns the model of f.
func (f StepFunction) Compile() (*Model, error) {
	dim := len(f.Parameters)
	if _, err := (blackBox{parameters: f.Parameters}).model(); err != nil { // which checks the names
		return nil, err
	}
	if f.Lower = slices.Clone(f.Lower); f.Lower == nil {
		f.Lower = slices.Repeat([]float64{math.Inf(-1)}, dim)
	}
	if f.Upper = slices.Clone(f.Upper); f.Upper == nil {
		f.Upper = slices.Repeat([]float64{math.Inf(1)}, dim)
	}
	switch {
	case f.Step == nil:
		return nil, fault.Inputf("the function has no Step")
	case len(f.Lower) != dim || len(f.Upper) != dim:
		return nil, fault.Inputf("Lower and Upper must each be nil, or have a bound for each of %s", fault.Count(dim, "parameter"))
	case min(f.Normals, f.Uniforms) < 0 || f.Normals > stan.MaxDraws-f.Uniforms:
		return nil, fault.Inputf("a step must take from 0 to the limit of %d draws, not %d normal and %d uniform", stan.MaxDraws, f.Normals, f.Uniforms)
	}
	for i, name := range f.Parameters {
		if !(f.Lower[i] < f.Upper[i]) {
			return nil, fault.Inputf("the lower bound of %s, %g, must be below its upper bound, %g", name, f.Lower[i], f.Upper[i])
		}
	}

	g := graph.New()
	arguments := []*graph.Node{g.Input(stan.PositionInput, dim)}
	if f.Normals > 0 {
		arguments = append(arguments, g.Input(draw.NormalInput, f.Normals))
	}
	if f.Uniforms > 0 {
		arguments = append(arguments, g.Input(draw.UniformInput, f.Uniforms).Plus(1).Times(0.5))
	}
	next := g.NewFunction("step", dim+f.Normals+f.Uniforms, dim, f.callback(), nil).Call(graph.Join(arguments...))
	form := draw.Form{Next: next, Allowed: g.Number(1)}
	return newChain(slices.Clone(f.Parameters), draw.NewStep(arguments[0], form, f.Normals, f.Uniforms, f.Lower, f.Upper)), nil
}

// callback never shows the function a state outside its bounds.
func (f StepFunction) callback() graph.Callback {
	var mutex sync.Mutex
	dim, size := len(f.Parameters), len(f.Parameters)+f.Normals+f.Uniforms
	return func(points, results []float64, count int) error {
		if !f.Concurrent {
			mutex.Lock()
			defer mutex.Unlock()
		}
		arguments, next := make([]float64, size), make([]float64, dim)
		for k := range count {
			inside := true
			for i := range arguments {
				if arguments[i] = points[i*count+k]; i < dim {
					next[i], inside = math.NaN(), inside && f.Lower[i] <= arguments[i] && arguments[i] <= f.Upper[i]
				}
			}
			if inside {
				f.Step(next, arguments[:dim:dim], arguments[dim:][:f.Normals:f.Normals], arguments[dim+f.Normals:])
			}
			for i, x := range next {
				results[i*count+k] = x
			}
		}
		return nil
	}
}
