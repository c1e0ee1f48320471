package fluidlim_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/stability"
)

func ExampleAnalyze_gonum() {
	m, err := model.Univariate(distuv.Weibull{K: 1.5, Lambda: 2}).Compile()
	if err != nil {
		log.Fatal(err)
	}
	result, err := fluidlim.Analyze(context.Background(), fluidlim.Problem{Model: m}, fluidlim.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Ergodicity, "and trusted to radius", result.TrustedRadius)
	// Output: geometric and trusted to radius 1e+08
}

func plane(logPDF func(x, y float64) float64) fluidlim.Problem {
	f := model.Function{Parameters: []string{"x", "y"}, LogPDF: func(p []float64) float64 { return logPDF(p[0], p[1]) }, Concurrent: true}
	return fluidlim.Problem{Model: must(f.Compile())}
}

// line takes a gradient, or nil.
func line(logPDF, slope func(x float64) float64) fluidlim.Problem {
	f := model.Function{Parameters: []string{"x"}, LogPDF: func(p []float64) float64 { return logPDF(p[0]) }}
	if slope != nil {
		f.Gradient = func(gradient, p []float64) { gradient[0] = slope(p[0]) }
	}
	return fluidlim.Problem{Model: must(f.Compile())}
}

func logSumExp(terms ...float64) float64 { return floats.LogSumExp(terms) }

func opaqueMixture(alpha, delta float64) fluidlim.Problem {
	return plane(func(x, y float64) float64 {
		return logSumExp(math.Log(alpha)-math.Pow(16*x*x+y*y, delta)/2, math.Log(1-alpha)-math.Pow(x*x+16*y*y, delta)/2)
	})
}

func opaqueWedge() fluidlim.Problem {
	return plane(func(x, y float64) float64 { return math.Log(1+x*x+y*y+math.Pow(x, 8)*y*y) - x*x - y*y })
}

func TestABlackBoxGetsTheVerdictOfItsFormula(t *testing.T) {
	t.Parallel()
	weibull := line(func(x float64) float64 { return -math.Pow(1+x*x, 0.45) }, func(x float64) float64 { return -0.9 * x * math.Pow(1+x*x, -0.55) })
	for name, pair := range map[string][2]fluidlim.Problem{
		"wedge":            {opaqueWedge(), example("wedge")},
		"gaussian-mixture": {opaqueMixture(0.5, 1), example("gaussian-mixture")},
		"weibull-mixture":  {opaqueMixture(0.5, 0.4), example("weibull-mixture")},
		"mala":             {under(mala, weibull), under(mala, typed("-(1 + x^2)^0.45"))},
	} {
		got, want := must(fluidlim.Analyze(t.Context(), pair[0], fluidlim.Settings{})), must(fluidlim.Analyze(t.Context(), pair[1], fluidlim.Settings{}))
		if got.Ergodicity != want.Ergodicity || len(got.Fluid.Singular) != len(want.Fluid.Singular) || !(got.Measured.Radius <= float64(got.TrustedRadius)) || want.TrustedRadius.Known() {
			t.Errorf("%s is %s within radius %g, with %d jumps: %s", name, got.Ergodicity, got.TrustedRadius, len(got.Fluid.Singular), got.Reasons)
		}
		checkNear(t, name+": β", got.Beta, float64(want.Beta), 1e-4)
		checkNear(t, name+": T", got.Fluid.Time, float64(want.Fluid.Time), 2e-3)
	}
}

// A funnel overflows by radius 1000, and has no gradient here. Its neck shows long before that.
func TestABlackBoxThatOverflowsIsJudgedNearerIn(t *testing.T) {
	t.Parallel()
	got := analyze(t, plane(func(v, x float64) float64 { return -v*v/18 - v/2 - x*x*math.Exp(-v)/2 }))
	if f := findingOf(got, stability.Frozen); got.Ergodicity != stability.Subgeometric || f == nil || !f.Serious || f.Direction[0] > -0.9 {
		t.Errorf("got %s, with %+v", got.Ergodicity, got.Findings)
	}
}

// Each of these would get a wrong verdict from its first 1e7 steps along ordinary rays, or has none.
func TestABlackBoxHidesNoTrap(t *testing.T) {
	t.Parallel()
	abs, pow := math.Abs, math.Pow
	for reason, p := range map[string]fluidlim.Problem{
		"gives -Inf at (1012": line(func(x float64) float64 { return x - math.Log1p(math.Exp(x)) }, nil), // flat, until it overflows
		"rounding spoils":     line(func(x float64) float64 { return float64(float32(-x * x)) }, nil),
		"keep one power":      line(func(x float64) float64 { return -1e20 * math.Log1p(x*x/2e20) }, nil),
		"one power of the":    line(func(x float64) float64 { return -abs(x) - pow(abs(x), 0.9) }, nil),
		"settles on no power": line(func(x float64) float64 { return -abs(x) - 0.01*pow(abs(x), 0.9) }, nil),
		"bound at (3.3)":      line(func(x float64) float64 { return -x*x - 0.1*math.Log(abs(x-3.3)) }, nil),
		"bound at (1, 2)":     plane(func(x, y float64) float64 { return -x*x - y*y - math.Log(pow(x-1, 2)+30*pow(y-2, 2))/2 }),
		"(0.6, 0.8)": plane(func(x, y float64) float64 {
			return logSumExp(-math.Sqrt(1+x*x+y*y), -math.Sqrt(abs(3*x+4*y))-pow(4*x-3*y, 4)-max(-y, 0)*9)
		}),
	} {
		got := must(fluidlim.Analyze(t.Context(), p, fluidlim.Settings{}))
		if got.Ergodicity != stability.Inconclusive || !strings.Contains(strings.Join(got.Reasons, "\n"), reason) {
			t.Errorf("%s: %s, because %s", reason, got.Ergodicity, got.Reasons)
		}
	}
}

func TestABlackBoxIsFollowedAlongItsRidges(t *testing.T) {
	t.Parallel()
	for beta, p := range map[float64]fluidlim.Problem{
		1:    {Model: must(model.Univariate(distuv.StudentsT{Sigma: 1, Nu: 3}).Compile())},
		0.5:  plane(func(x, y float64) float64 { return -x*x/2 - math.Pow(y-x*x, 2)/2 }),
		0.66: opaqueMixture(0.5, 0.17),
	} {
		if got := analyze(t, p); got.Ergodicity != stability.Subgeometric || !(math.Abs(float64(got.Beta)-beta) < 0.05) {
			t.Errorf("got %s with β = %v, want %v: %s", got.Ergodicity, got.Beta, beta, got.Reasons)
		}
	}
}

func TestABlackBoxBranches(t *testing.T) {
	t.Parallel()
	got := must(fluidlim.Flow(t.Context(), opaqueMixture(0.1, 0.4), point("1,1"), 0, fluidlim.Settings{}))
	want := must(fluidlim.Flow(t.Context(), example("weibull-mixture"), point("1,1.000001"), 0, fluidlim.Settings{}))
	if len(got.Branches) != 2 {
		t.Fatalf("%d branches", len(got.Branches))
	}
	checkNear(t, "the time", got.Branches[0].Time, float64(want.Branches[0].Time), 5e-3)
	rarer := min(got.Branches[0].Probability, got.Branches[1].Probability)
	checkNear(t, "the odds", rarer, 2/math.Pi*math.Asin(math.Sqrt(0.1)), 4*float64(got.Branches[0].ProbabilityStdErr))
}

func TestABlackBoxIsRunToItsRadiusAndNoFurther(t *testing.T) {
	t.Parallel()
	run := fluidlim.Run{From: point("0.6,0.8"), Radius: 1e8, Steps: 300, Chains: 20}
	got, want := must(fluidlim.Simulate(t.Context(), opaqueWedge(), run, fluidlim.Settings{})), must(fluidlim.Simulate(t.Context(), example("wedge"), run, fluidlim.Settings{}))
	checkNear(t, "the radius", got.TrustedRadius, 1e8, 0)
	checkNear(t, "the displacement", got.Final.Displacement[0], want.Final.Displacement[0], 1e-5)
	step := must(fluidlim.Drift(t.Context(), opaqueWedge(), point("1e8,0"), fluidlim.Settings{}))
	checkNear(t, "the drift", step.Drift[0], -steepSpeed, 1e-6)

	run.Radius = 2e8
	_, startsPast := fluidlim.Simulate(t.Context(), opaqueWedge(), run, fluidlim.Settings{})
	_, readsPast := fluidlim.Drift(t.Context(), opaqueWedge(), point("2e8,0"), fluidlim.Settings{})
	explodes := under(sampler.Settings{Name: "ula", Scale: []float64{3}}, line(func(x float64) float64 { return -x * x / 2 }, func(x float64) float64 { return -x }))
	_, runsPast := fluidlim.Simulate(t.Context(), explodes, fluidlim.Run{Steps: 25}, fluidlim.Settings{})
	for i, err := range []error{startsPast, readsPast, runsPast} {
		if !errors.Is(err, chain.ErrUntrusted) || !errors.Is(err, fluidlim.ErrInput) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}

func TestACuspOnAnAxisCostsNoTrust(t *testing.T) {
	t.Parallel()
	m := must(model.Function{
		Parameters: []string{"x", "y"},
		LogPDF:     func(p []float64) float64 { return -math.Abs(p[0]) - math.Abs(p[1]) },
		Gradient:   func(gradient, p []float64) { gradient[0], gradient[1] = -p[0]/math.Abs(p[0]), -p[1]/math.Abs(p[1]) },
	}.Compile())
	got := must(fluidlim.Flow(t.Context(), fluidlim.Problem{Model: m}, point("2,1"), 2, fluidlim.Settings{}))
	if got.TrustedRadius != 1e9 || len(got.Branches) != 1 {
		t.Errorf("radius %g, and %d branches: %s", got.TrustedRadius, len(got.Branches), got.Reason)
	}
}

func TestADivergenceMayOverflow(t *testing.T) {
	t.Parallel()
	// Far out, this form of −2·cosh(x) is ∞ − ∞.
	p := line(func(x float64) float64 { return math.Exp(x) - 2*math.Exp(x) - math.Exp(-x) }, func(x float64) float64 { return -2 * math.Sinh(x) })
	got, err := fluidlim.Simulate(t.Context(), under(sampler.Settings{Name: "hmc", Scale: []float64{1.2}}, p), fluidlim.Run{Steps: 50}, fluidlim.Settings{})
	if err != nil || got.TrustedRadius != 100 || !strings.Contains(*got.TrustedReason, "at (1012") {
		t.Errorf("got %+v and %v", got.Header, err)
	}
}

func TestABlackBoxsFailureIsTheError(t *testing.T) {
	t.Parallel()
	commands := map[string]func(fluidlim.Problem) error{
		"analyze": func(p fluidlim.Problem) error {
			_, err := fluidlim.Analyze(t.Context(), p, fluidlim.Settings{})
			return err
		},
		"drift": func(p fluidlim.Problem) error {
			_, err := fluidlim.Drift(t.Context(), p, point("1"), fluidlim.Settings{})
			return err
		},
		"flow": func(p fluidlim.Problem) error {
			_, err := fluidlim.Flow(t.Context(), p, point("1"), 0, fluidlim.Settings{})
			return err
		},
		"simulate": func(p fluidlim.Problem) error { // it would run for hours
			_, err := fluidlim.Simulate(t.Context(), p, fluidlim.Run{From: point("1"), Steps: 1e9}, fluidlim.Settings{})
			return err
		},
	}
	for name, command := range commands {
		calls := 0
		late := func(x float64) float64 {
			if calls++; calls > 1200 {
				panic("worn out")
			}
			return -x * x
		}
		for want, p := range map[string]fluidlim.Problem{
			"is NaN at (-":       line(func(x float64) float64 { return math.Log(x) - x }, nil),
			"panicked: worn out": line(late, nil),
			"needs the gradient": under(mala, line(math.Cos, nil)),
		} {
			if err := command(p); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
}

func TestAWrongGradientIsRefused(t *testing.T) {
	for factor, refused := range map[float64]bool{1: false, -1: true, 2: true} {
		p := under(mala, line(func(x float64) float64 { return -x * x / 2 }, func(x float64) float64 { return -factor * x }))
		if _, err := fluidlim.Simulate(t.Context(), p, fluidlim.Run{Steps: 1}, fluidlim.Settings{}); (err != nil) != refused || refused && !strings.Contains(err.Error(), "is not that of") {
			t.Errorf("with the gradient times %g: %v", factor, err)
		}
	}
}
