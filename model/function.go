package model

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A Function is a log density written in Go. It is a black box, trusted only as far out as float64 allows.
type Function struct {
	// Parameters names the coordinates.
	Parameters []string
	// LogPDF need not be normalised, and is −∞ where the density is zero.
	// A NaN, +∞ or a panic is an error of the analysis that meets it.
	LogPDF func(x []float64) float64
	// Gradient, if given, fills gradient with that of LogPDF, at a point where that is finite.
	Gradient func(gradient, x []float64)
	// Concurrent allows calls from several goroutines at once.
	Concurrent bool
}

// Univariate returns a gonum distribution as a function of x, with its gradient if it has ScoreInput.
func Univariate(d distuv.LogProber) Function {
	f := Function{Parameters: []string{"x"}, LogPDF: func(x []float64) float64 { return d.LogProb(x[0]) }}
	if d, ok := d.(interface{ ScoreInput(float64) float64 }); ok {
		f.Gradient = func(gradient, x []float64) { gradient[0] = d.ScoreInput(x[0]) }
	}
	return f
}

// Multivariate returns a gonum distribution as a function of x[1], x[2], …, with its gradient if it has ScoreInput.
func Multivariate(d interface {
	distmv.LogProber
	Dim() int
}) Function {
	f := Function{LogPDF: d.LogProb}
	for i := range d.Dim() {
		f.Parameters = append(f.Parameters, fmt.Sprintf("x[%d]", i+1))
	}
	if d, ok := d.(interface {
		ScoreInput(score, x []float64) []float64
	}); ok {
		f.Gradient = func(gradient, x []float64) { d.ScoreInput(gradient, x) }
	}
	return f
}

// Compile returns the model of f.
func (f Function) Compile() (*Model, error) {
	if f.LogPDF == nil {
		return nil, fault.Inputf("the function has no LogPDF")
	}
	var mutex sync.Mutex
	dim := len(f.Parameters)
	return blackBox{
		parameters: slices.Clone(f.Parameters), hasGradient: f.Gradient != nil,
		blame: func(err error) error { return err },
		evaluate: func(points, values, gradients []float64) error {
			if !f.Concurrent {
				mutex.Lock()
				defer mutex.Unlock()
			}
			x := make([]float64, dim) // the function may change it
			for k := range values {
				copy(x, points[k*dim:])
				if values[k] = f.LogPDF(x); len(gradients) > 0 && math.Abs(values[k]) <= math.MaxFloat64 {
					copy(x, points[k*dim:])
					f.Gradient(gradients[k*dim:][:dim:dim], x)
				}
			}
			return nil
		},
	}.model()
}
