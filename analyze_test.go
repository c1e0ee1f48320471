package fluidlim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/stability"
)

func analyze(t *testing.T, p fluidlim.Problem) fluidlim.Analysis {
	return must(fluidlim.Analyze(t.Context(), p, fluidlim.Settings{}))
}

func TestStableChains(t *testing.T) {
	studentT := sampler.Settings{Proposal: "student-t", DF: 3}
	for name, test := range map[string]struct {
		problem    fluidlim.Problem
		beta, time float64
		singular   int
	}{
		"wedge":               {example("wedge"), 0, 0.5 / steepSpeed, 0},
		"twice the step":      {under(sampler.Settings{Scale: []float64{2}}, example("wedge")), 0, 0.25 / steepSpeed, 0},
		"laplace":             {typed("-abs(x)"), 0, 0.5 / slopeSpeed(1), 0},
		"half line":           {typed("log(x) - x"), 0, 0.5 / slopeSpeed(1), 0},
		"log of a gamma":      {typed("2*x - exp(x)"), 0, 0.5 / slopeSpeed(2), 0},
		"vanishing term":      {typed("exp(-x^2) - x^2"), 0, 0.5 / steepSpeed, 0},
		"student steps":       {under(studentT, typed("-x^2/2")), 0, 0.5 * math.Pi / math.Sqrt(3), 0},
		"langevin":            {under(mala, typed("-sqrt(1+x^2+y^2)")), 0, 1, 0},
		"dimension 50":        {typedVector("-(1+dot_self(x))^0.25", 50), 0.5, (1 - math.Pow(0.5, 1.5)) / 0.375, 0},
		"sharp cusp":          {typed("-abs(x)^0.05"), 0.95, (1 - math.Pow(0.5, 1.95)) / (1.95 * 0.025), 0},
		"steep at first":      {typed("-1e4*(1+x^2)^0.495"), 0.01, (1 - math.Pow(0.5, 1.01)) / (1.01 * 4950), 0},
		"barely steepening":   {typed("-(1+x^2)^0.501"), 0, 0.5 / steepSpeed, 0},
		"uniform steps":       {under(sampler.Settings{Proposal: "uniform"}, typedVector("-(1+dot_self(x))^0.4", 5)), 0.2, 3 * (1 - math.Pow(0.5, 1.2)) / 0.48, 0},
		"logistic by tanh":    {typed("log(1-tanh(x)^2)"), 0, 0.5 / slopeSpeed(2), 0},
		"larger of two tails": {typed("log(fmax(exp(-sqrt(1+abs(x)))/2 + exp(-x^2)/2, exp(-x^2/2)))"), 0.5, (1 - math.Pow(0.5, 1.5)) / 0.375, 0},
		// These are the longest gradient paths, found by numerical optimisation of their closed forms.
		"gaussian mixture": {example("gaussian-mixture"), 0, 1.967053, 4},
		"weibull mixture":  {example("weibull-mixture"), 0.2, 2.35302, 4},
		"uneven normal":    {typedVector("-dot_self(x .* linspaced_vector(10, 1, 10))/2", 10), 0, 2.3727, 0},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := analyze(t, test.problem), stability.Geometric
			if test.beta > 0 {
				want = stability.Subgeometric
				checkNear(t, "the rate's exponent", got.Rate.Exponent, (1-test.beta)/(1+test.beta), 1e-6)
			}
			if got.Ergodicity != want || !*got.Fluid.Stable || len(got.Fluid.Singular) != test.singular {
				t.Fatalf("got %+v", got)
			}
			checkNear(t, "β", got.Beta, test.beta, 1e-6)
			checkNear(t, "T", got.Fluid.Time, test.time, 1e-3*test.time)
			for _, direction := range got.Fluid.Singular {
				checkNear(t, "a jump's distance from the diagonals", math.Abs(direction[0]), math.Abs(direction[1]), 1e-9)
			}
			if i := slices.IndexFunc(got.Fluid.Conditions, func(c stability.Condition) bool { return c.Status == stability.Fails }); i >= 0 {
				t.Errorf("%+v", got.Fluid.Conditions[i])
			}
		})
	}
}

func TestSmallExponents(t *testing.T) {
	checkNear(t, "β", analyze(t, example("weibull-mixture", "delta", "0.48")).Beta, 0.04, 1e-9)
	checkNear(t, "β", analyze(t, typed("-(1+x^2)^0.49999")).Beta, 2e-5, 1e-9)
}

func TestANarrowConeIsSeen(t *testing.T) {
	for _, axis := range [][2]float64{{0.6, 0.8}, {0.28, 0.96}, {0.936, -0.352}} {
		got := analyze(t, typed(fmt.Sprintf("log_sum_exp(-x^2-y^2, -0.9999*(%g*x+%g*y)^2-50*(%[2]g*x-%[1]g*y)^2)", axis[0], axis[1])))
		if len(got.Fluid.Singular) != 4 {
			t.Errorf("about %v: got %v", axis, got.Fluid.Singular)
		}
	}
}

func TestTheTheoremsRate(t *testing.T) {
	got := analyze(t, under(sampler.Settings{Proposal: "student-t", DF: 6}, typed("-(1+x^2)^0.25")))
	if got.Noise.P != 6 || got.Rate != (stability.Rate{Kind: stability.RatePower, Exponent: 3, TheoremExponent: 3}) || got.CLT.Growth != 1.5 {
		t.Errorf("with p = 6 and β = ½: %+v", got)
	}
}

func TestASlowSideSetsTheExponent(t *testing.T) {
	got := analyze(t, typed("x > 0 ? -sqrt(x) : -x^2"))
	if got.Ergodicity != stability.Subgeometric || got.Beta != 0.5 || got.Fluid.Beta != 0 || *got.Fluid.Stable || got.Slowest[0] != 1 {
		t.Errorf("got %+v", got)
	}
}

// squares is +a0^2+a1^2+… in that many parameters.
func squares(count int) string {
	var sum strings.Builder
	for i := range count {
		fmt.Fprintf(&sum, "+a%d^2", i)
	}
	return sum.String()
}

func TestAThinRidgeIsFoundInManyDimensions(t *testing.T) {
	if got := analyze(t, typed("-sqrt(1+x^2+y^2"+squares(60)+")-log(1+(x+2*y)^8*(2*x-y)^2)")); got.Ergodicity != stability.Subgeometric {
		t.Errorf("got %s, %q", got.Ergodicity, got.Reasons)
	}
}

func TestInconclusiveSaysWhy(t *testing.T) {
	for _, test := range []struct {
		problem fluidlim.Problem
		reason  string
	}{
		{typed("-abs(x)/log(3+abs(x))"), "no power"},
		{typed("-abs(x)+sin(x)/2"), "no power"},
		{typed("-1e6*sqrt(1+x^2)/log(2+x^2)"), "no power"},
		{typed("y > 1 && y < 2 ? 0 : -x^2-y^2"), "strip"},
		{typed("-(x^2+y^2)*(1-1/cosh(y-0.37*x))"), "strip"},
		{typed("x-exp(x-5e14)"), "not seen to carry"},
		{typed("-x^2+exp(exp(x-2000))"), "rises again"},
		{typed("log(1-x^2)"), "no tail"},
		{typed("-exp(exp(x))-x^2"), "cannot be read"},
		{under(sampler.Settings{Proposal: "student-t", DF: 1}, typed("-x^2")), "moments only below p = 1"},
	} {
		if got := analyze(t, test.problem); got.Ergodicity != stability.Inconclusive || !strings.Contains(strings.Join(got.Reasons, "\n"), test.reason) {
			t.Errorf("got %s, %q; want %q", got.Ergodicity, got.Reasons, test.reason)
		}
	}
}

// Turning, shifting and rescaling a target, or adding a harmless coordinate, changes no verdict.
func TestVerdictsDoNotDependOnCoordinates(t *testing.T) {
	for template, want := range map[string]stability.Ergodicity{
		"-U^2 - 30*V^2": stability.Geometric,
		"log_sum_exp(-16*U^2 - V^2, -U^2 - 9*V^2)":      stability.Geometric,
		"-(1 + U^2 + 5*V^2)^0.3":                        stability.Subgeometric,
		"U^2 - V^2":                                     stability.NotErgodic,
		"-(U^2 + U^2*V^2 + V^2)":                        stability.Subgeometric, // a cross
		"-(V - U^2)^2 - U^2":                            stability.Subgeometric, // a banana
		"-V^2/18 - V/2 - U^2*exp(-V)/2":                 stability.Subgeometric, // a funnel
		"-U^2/2 - (1 + V^2)^0.25":                       stability.Subgeometric, // two time scales
		"log_sum_exp(-U^2 - V^2, -(V - U^2)^2 - U^2/9)": stability.Subgeometric, // a banana that no flow sees
		"-sqrt(1 + U^2 + V^2) - log(1 + U^8*V^2)":       stability.Subgeometric, // a ridge of zero angle
		"-0.02*log(abs(U)^3 + 9*V^2) - U^2 - V^2":       stability.Subgeometric, // an uneven pole
		"-0.1*log(U^2 + 1.999*U*V + V^2) - U^2 - V^2":   stability.Subgeometric, // an elongated pole
		"-0.3*log(U^2 + V^2) - U^2 - V^2":               stability.Subgeometric, // a pole
	} {
		t.Run(template, func(t *testing.T) {
			for seed := range uint64(4) {
				random := rand.New(rand.NewPCG(seed, uint64(len(template))))
				sin, cos := math.Sincos(2 * math.Pi * random.Float64())
				size := math.Exp(random.NormFloat64())
				coordinate := func(x, y float64) string {
					return fmt.Sprintf("(%.3f*x + %.3f*y + %.2f)", size*x, size*y, 3*random.NormFloat64())
				}
				formula := strings.NewReplacer("U", coordinate(cos, sin), "V", coordinate(-sin, cos)).Replace(template)
				if seed%2 == 1 {
					formula += " - z^2"
				}
				if got := must(fluidlim.Analyze(t.Context(), typed(formula), fluidlim.Settings{Seed: seed})); got.Ergodicity != want {
					t.Errorf("%s: got %s, %q", formula, got.Ergodicity, got.Reasons)
				}
			}
		})
	}
}

func TestAHiddenRidgeLeavesNoReturnTime(t *testing.T) {
	if got := analyze(t, typed("log_sum_exp(-x^2-y^2, -(y-x^2)^2-x^2/9)")); *got.Fluid.Stable || got.Fluid.Time.Known() {
		t.Errorf("got %+v", got)
	}
}

func TestAnalysisIsTheSameOnAnyKernelsAndThreads(t *testing.T) {
	var want string
	for i, kernels := range chain.KernelSets() {
		result := must(fluidlim.Analyze(t.Context(), typed("log_sum_exp(-4*x^2-y^2, -x^2-3*y^2)"), fluidlim.Settings{Kernels: kernels, Threads: 1 + i}))
		if got := string(must(json.Marshal(result))); i == 0 {
			want = got
		} else if got != want {
			t.Errorf("%s:\n%s\nwant\n%s", kernels, got, want)
		}
	}
}

func TestAnalyzeFailsCleanly(t *testing.T) {
	if _, err := fluidlim.Analyze(t.Context(), typed("log(-1-x^2)"), fluidlim.Settings{}); !errors.Is(err, fluidlim.ErrInput) {
		t.Errorf("a density that is NaN everywhere: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := fluidlim.Analyze(ctx, example("wedge"), fluidlim.Settings{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
