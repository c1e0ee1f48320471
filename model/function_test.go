package model_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
)

func ExampleFunction() {
	banana, err := model.Function{
		Parameters: []string{"x", "y"},
		LogPDF:     func(p []float64) float64 { return -(p[0]*p[0] + math.Pow(p[1]-p[0]*p[0], 2)) / 2 },
		Gradient: func(gradient, p []float64) {
			gradient[1] = p[0]*p[0] - p[1]
			gradient[0] = -p[0] - 2*p[0]*gradient[1]
		},
	}.Compile()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(banana.LogDensity(model.NewPoint(1, 3)))
	// Output: -2.5 [3 -2]
}

func ExampleUnivariate() {
	m, err := model.Univariate(distuv.Exponential{Rate: 1}).Compile()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.LogDensity(model.NewPoint(3)))
	fmt.Println(m.LogDensity(model.NewPoint(-3)))
	// Output:
	// -3 [-1]
	// -Inf [0]
}

func ExampleMultivariate() {
	normal, _ := distmv.NewNormal([]float64{0, 1}, mat.NewSymDense(2, []float64{1, 0, 0, 4}), nil)
	m, err := model.Multivariate(normal).Compile()
	if err != nil {
		log.Fatal(err)
	}
	value, gradient := m.LogDensity(model.NewPoint(1, 3))
	fmt.Printf("%v %.4f %.4f\n", m.Parameters(), value, gradient)
	// Output: [x[1] x[2]] -3.5310 [-1.0000 -0.5000]
}

func TestFunctionsAreRefused(t *testing.T) {
	flat := func([]float64) float64 { return 0 }
	for want, f := range map[string]model.Function{
		"no LogPDF":           {Parameters: []string{"x"}},
		"not 0":               {LogPDF: flat},
		"limit of 100000":     {LogPDF: flat, Parameters: make([]string, 100_001)},
		`2 is named "x"`:      {LogPDF: flat, Parameters: []string{"x", "x"}},
		`1 is named " "`:      {LogPDF: flat, Parameters: []string{" "}},
		`1 is named "\x1b[m"`: {LogPDF: flat, Parameters: []string{"\x1b[m"}},
	} {
		if _, err := f.Compile(); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFunctionsFailureIsKept(t *testing.T) {
	constant := func(y float64) func([]float64) float64 { return func([]float64) float64 { return y } }
	for want, f := range map[string]model.Function{
		"log density is NaN at (2), for x": {LogPDF: constant(math.NaN())},
		"log density is +Inf at (2)":       {LogPDF: constant(math.Inf(1))},
		"gradient is NaN at (2)":           {LogPDF: constant(0), Gradient: func(gradient, _ []float64) { gradient[0] = math.NaN() }},
		"index out of range":               {LogPDF: func(x []float64) float64 { return x[1] }},
		"<nil>": { // a cusp is no failure
			LogPDF:   func(x []float64) float64 { return -math.Abs(x[0] - 2) },
			Gradient: func(gradient, x []float64) { gradient[0] = (2 - x[0]) / math.Abs(x[0]-2) },
		},
	} {
		f.Parameters = []string{"x"}
		m, err := f.Compile()
		if err != nil {
			t.Fatal(err)
		}
		if _, gradient := m.LogDensity(model.NewPoint(2)); !math.IsNaN(gradient[0]) || !strings.Contains(fmt.Sprint(m.Err()), want) {
			t.Errorf("got %v and %v, want %q", gradient, m.Err(), want)
		}
	}
}
