package vm

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
	"github.com/fluidlim/fluidlim/internal/wide"
)

func TestASumOfSoftplusTermsKeepsItsDigits(t *testing.T) {
	for _, rows := range []int{4, 1000, 2500} { // 2500 factors of 2 would overflow
		g, dose := graph.New(), make([]float64, rows)
		for i := range dose {
			dose[i] = float64(i%97) / 100
		}
		x := g.Input("x", 2)
		u := x.At(0).Add(g.Data(dose).Mul(x.At(1)))
		for _, total := range []*graph.Node{u.Softplus().Sum(), u.LogAddExp(u.Square().Neg()).Times(-0.3).Sum()} {
			if code := Compile(total).String(); strings.Contains(code, "LogAddExp") {
				t.Fatalf("a logarithm for each term in\n%s", code)
			}
			for _, point := range [][]float64{{0, 0}, {-50, 1}, {-700, 1}, {3, -1}, {1e100, 1}} {
				want := graph.NewTape(total).Evaluate(func(*graph.Node) []wide.Number {
					return []wide.Number{wide.FromFloat(point[0]), wide.FromFloat(point[1])}
				}, graph.BelowFloat64)[0][0].Float64()
				if got := runOn(point, 0, total)[0][0]; !(math.Abs(got/want-1) < 1e-13) {
					t.Errorf("%d rows at %v: got %v, want %v", rows, point, got, want)
				}
			}
		}
	}
}

func TestASumOfSoftplusTermsKeepsItsSpecialValues(t *testing.T) {
	x := graph.New().Input("x", 8)
	u, v := x.Gather(graph.Span(0, 4)), x.Gather(graph.Span(4, 8))
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range [][4]float64{{-inf, -inf, 0, -inf}, {inf, inf, inf, inf}, {-inf, 2, 0, 2}, {nan, 2, nan, nan}, {-800, nan, 0, nan}} {
		point := []float64{c[0], -1e3, -1e3, -1e3, c[1], 0, 0, 0}
		for k, total := range []*graph.Node{u.Softplus().Sum(), u.LogAddExp(v).Sum()} {
			if got, want := runOn(point, 0, total)[0][0], c[2+k]; got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
				t.Errorf("sum %d at %v: got %v, want %v", k, c[:2], got, want)
			}
		}
	}
}

func TestARegressionAndItsGradientAreOnePassOverTheData(t *testing.T) {
	const rows = 900
	for name, density := range map[string]func(*graph.Node) *graph.Node{
		"by row": func(x *graph.Node) *graph.Node { return regression(x, rows) },
		"by column": func(x *graph.Node) *graph.Node {
			return matrixProduct(rand.New(rand.NewPCG(1, 1)), x, rows, false).Exp().Sum()
		},
		"by group": func(x *graph.Node) *graph.Node { return hierarchy(x, rows) },
	} {
		x := graph.New().Input("x", 6)
		program, passes := Compile(density(x), graph.Gradient(density(x), x)), 0
		for _, l := range program.loops {
			passes += l.length
		}
		if passes > rows+50 || program.Rows() > 30 {
			t.Errorf("%s: %d passes and %d rows of memory in\n%v", name, passes, program.Rows(), program)
		}
	}
}

func TestCodeIsMadeOnlyWhenItPays(t *testing.T) {
	set, x := kernel.Available()[0], graph.New().Input("x", 6)
	bind := func(density *graph.Node) *Machine {
		return Compile(density).Bind(set, 32, func(*graph.Node) []float64 { return kernel.NewRows(6 * 32) }, kernel.NewRows(32))
	}
	if !native.Supports(set) {
		t.Skip("no machine code here")
	}
	bind(x.Sum()).takePath(t, true)
	for name, c := range map[string]struct {
		density   *graph.Node
		runs      int
		generated bool
	}{
		"a few runs":  {recursion(x, 3), 10, false},
		"many runs":   {recursion(x, 3), 10_000, true},
		"a long loop": {hierarchy(x, 100_000), 1, true},
	} {
		machine, generated := bind(c.density), false
		for range c.runs {
			machine.Run()
		}
		for _, p := range machine.parts {
			generated = generated || p.code != nil
		}
		if generated != c.generated {
			t.Errorf("%s: generated is %v", name, generated)
		}
	}
}

func TestNoHugeArrayWaitsBetweenLoops(t *testing.T) {
	x := graph.New().Input("x", 3)
	fitted := matrixProduct(rand.New(rand.NewPCG(1, 1)), x, hugeLoop, true).Exp()
	spread := fitted.Sub(fitted.Sum().Times(1.0 / hugeLoop)).Square().Sum() // needs two passes
	outputs := []*graph.Node{spread, graph.Gradient(spread, x), graph.RoundingError(spread, true)}
	if rows := Compile(outputs...).Rows(); rows > 50 {
		t.Errorf("%d rows of memory", rows)
	}
	point := []float64{0.5, -1, 2}
	got := runOn(point, 0, outputs...)
	for k, output := range graph.NewTape(outputs[:2]...).Evaluate(func(*graph.Node) []wide.Number {
		return []wide.Number{wide.FromFloat(point[0]), wide.FromFloat(point[1]), wide.FromFloat(point[2])}
	}, -60) {
		for i, exact := range output {
			if got := got[k][i*callLanes]; !(math.Abs(got/exact.Float64()-1) < 1e-11) {
				t.Errorf("output %d[%d]: got %v, want %v", k, i, got, exact.Float64())
			}
		}
	}
}

func TestAnErrorBoundSharesTheLoopOfItsDensity(t *testing.T) {
	density := hierarchy(graph.New().Input("x", 5), 900)
	if program := Compile(graph.RoundingError(density, true), density); program.Rows() > 50 {
		t.Errorf("%d rows of memory in\n%v", program.Rows(), program)
	}
}
