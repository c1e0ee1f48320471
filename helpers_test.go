package fluidlim_test

import (
	"math"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// steepSpeed is E[Z⁺], the speed of a unit random walk down a cliff.
var steepSpeed = 1 / math.Sqrt(2*math.Pi)

// slopeSpeed is its speed down a slope s: s·erfcx(s/√2)/2.
func slopeSpeed(s float64) float64 { return s * math.Exp(s*s/2) * math.Erfc(s/math.Sqrt2) / 2 }

var mala = sampler.Settings{Name: "mala"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// example takes the names and values of constants in turn.
func example(name string, set ...string) fluidlim.Problem {
	constants := map[string]string{}
	for i := 0; i < len(set); i += 2 {
		constants[set[i]] = set[i+1]
	}
	return fluidlim.Problem{Model: must(catalog.Model(name, constants))}
}

func typed(logPDF string) fluidlim.Problem { return typedVector(logPDF, 0) }

func typedVector(logPDF string, dim int) fluidlim.Problem {
	return fluidlim.Problem{Model: must(model.Formula{LogPDF: logPDF, Dim: dim}.Compile())}
}

func under(s sampler.Settings, p fluidlim.Problem) fluidlim.Problem {
	p.Sampler = s
	return p
}

func point(text string) model.Point { return must(model.ParsePoint(text)) }

func checkNear[T float64 | maybe.Number](t *testing.T, what string, got T, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s is %.7g, want %.7g ± %.2g", what, got, want, tolerance)
	}
}
