package fluidlim_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/stability"
)

// regression is logistic, on data that a line separates.
func regression(prior string) fluidlim.Problem {
	return fluidlim.Problem{Sampler: scaled("rwm", 1), Model: must(model.Stan{Source: `
		parameters { real a; real b; }
		model { ` + prior + ` {0, 0, 1, 1} ~ bernoulli_logit(a + b * [-1.5, -0.5, 0.5, 1.5]); }`}.Compile())}
}

func findingOf(r fluidlim.Analysis, kind stability.Kind) *stability.Finding {
	if i := slices.IndexFunc(r.Findings, func(f stability.Finding) bool { return f.Kind == kind }); i >= 0 {
		return &r.Findings[i]
	}
	return nil
}

func TestVerdictsBeyondTheFluidLimit(t *testing.T) {
	const geometric, subgeometric, notErgodic = stability.Geometric, stability.Subgeometric, stability.NotErgodic
	none := math.NaN()
	for name, test := range map[string]struct {
		problem fluidlim.Problem
		verdict stability.Ergodicity
		beta    float64
		finding stability.Kind
		serious bool
	}{
		// A move δ inward gains 2rδ, which pays for r²y²: one step in √r is taken.
		"cross":  {typed("-(x^2+x^2*y^2+y^2)"), subgeometric, 0.5, stability.SlowRidge, false},
		"banana": {typed("-(y-x^2)^2-x^2"), subgeometric, 0.5, stability.SlowRidge, false},
		// Steps of 1/r along the diagonal, one in r of which is taken.
		"gibbs on a diagonal": {under(scaled("mwg", 1), typed("-(x^2+(x^2-y^2)^2/4+y^2)")), subgeometric, 2, stability.SlowRidge, false},
		"gibbs on an axis":    {under(scaled("mwg", 1), typed("-(x^2+x^2*y^2+y^2)")), geometric, 0, "", false},
		// The well is r^−⅔ wide, and a slope of r^⅓ widens it by r^⅙. Bursts alone near that limit too slowly.
		"cubic banana":      {typed("-(y-0.2*x^3)^2/2-(x/0.76)^4/2-z^2/2"), subgeometric, 0.5, stability.SlowRidge, false},
		"faces":             {typed("-abs(x)-abs(y)"), geometric, 0, "", false},
		"funnel":            {typedVector("-v^2/18-9*v/2-dot_self(x)*exp(-v)/2", 9), subgeometric, none, stability.Frozen, true},
		"cauchy":            {typed("-log(1+x^2)"), subgeometric, 1, stability.HeavyTail, true},
		"cauchy on a strip": {typed("log(exp(-x^2-y^2) + (abs(y-0.3*x) < 1)/(1+x^2))"), subgeometric, 1, stability.HeavyTail, true},
		"pole":              {typed("-0.5*log(abs(x))-x^2"), subgeometric, none, stability.Frozen, true},
		"pole in a plane":   {typed("-0.75*log(x^2+y^2)-x^2-y^2"), subgeometric, none, stability.Frozen, true},
		"two modes":         {under(scaled("rwm", 0.1), typed("log_sum_exp(-50*(x-1)^2,-50*(x+1)^2)")), geometric, 0, stability.Multimodal, true},

		"flat ridge":       {typed("-(a+b)^2"), notErgodic, none, stability.Improper, true},
		"flat on one side": {typed("-log1p_exp(-x)"), notErgodic, none, stability.Improper, true},
		"too heavy":        {typed("-0.75*log(1+x^2+y^2)"), notErgodic, none, stability.Improper, true}, // the mass at radius r is r^−½
		"strong pole":      {typed("-log(x^2+y^2)-x^2-y^2"), notErgodic, none, stability.Improper, true},
		"rising neck":      {typed("-v-3*log1p_exp(v)-x^2*exp(-v)/2"), notErgodic, none, stability.Improper, true}, // the mass goes like exp(−v/2)
		"separation":       {regression(""), notErgodic, none, stability.Improper, true},
		"with cauchy":      {regression("[a, b] ~ cauchy(0, 2.5);"), subgeometric, 1, stability.HeavyTail, true},
		"with normal":      {regression("[a, b] ~ normal(0, 2.5);"), geometric, 0, "", false},

		// On a normal these multiply x by 1 − σ²/2, or by cos(Lθ) with cos θ = 1 − σ²/2.
		"contraction":     {under(scaled("ula", 1), typed("-x^2/2")), geometric, -1, "", false},
		"overshoot":       {under(scaled("ula", 2.1), typed("-x^2/2")), notErgodic, none, stability.Explosion, true},
		"resonance":       {under(sampler.Settings{Name: "hmc", Leapfrogs: 3}, typed("-x^2/2")), notErgodic, none, stability.Trapped, true},
		"remote blow-up":  {under(scaled("ula", 0.05), typed("-x^4")), notErgodic, none, stability.Explosion, false},
		"remote refusals": {under(scaled("mala", 0.1), typed("-x^4")), subgeometric, none, stability.Frozen, false},
		"tie of terms":    {under(scaled("mala", 0.7), example("wedge")), subgeometric, none, stability.Frozen, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := analyze(t, test.problem)
			if got.Ergodicity != test.verdict || got.Beta.Known() == math.IsNaN(test.beta) || math.Abs(float64(got.Beta)-test.beta) > 0.05 {
				t.Fatalf("got %s with β = %v: %q", got.Ergodicity, got.Beta, got.Reasons)
			}
			if got.Proper == nil || *got.Proper == (test.finding == stability.Improper) {
				t.Errorf("proper is wrong or undecided: %+v", got.Findings)
			}
			if got.Serious == nil || *got.Serious != test.serious || test.finding != "" && findingOf(got, test.finding) == nil {
				t.Errorf("got %+v", got.Findings)
			}
		})
	}
}

// With x integrated out, the mass in the neck goes like exp(v/1000), as under a gamma(0.001, 0.001) prior.
func TestANearlyLevelNeckIsNotCalledImproper(t *testing.T) {
	if got := analyze(t, typed("-0.499*v-3*log1p_exp(v)-x^2*exp(-v)/2")); got.Ergodicity == stability.NotErgodic || got.Proper != nil && !*got.Proper {
		t.Errorf("got %s: %q", got.Ergodicity, got.Reasons)
	}
}

// In ten dimensions a unit step is refused 97 times in 100 at the mode, and 85 on average. The neck begins 6 deviations out.
func TestOrdinaryRefusalsAreNotCountedToANeck(t *testing.T) {
	got := analyze(t, typedVector("-v^2/2 - dot_self(x)/2 - x[1]^2*exp(-3*v-18)/2", 9))
	if f := findingOf(got, stability.Frozen); f == nil || f.Serious || f.Mass != 0 {
		t.Errorf("got %+v", got.Findings)
	}
}

// With x integrated out, the mass goes like exp(−0.744v). Off the centre of a sphere, the padding would bend away from the neck.
func TestAPaddedNeckKeepsItsMass(t *testing.T) {
	got := analyze(t, typedVector("-1.244*v - 3*log1p_exp(v) - (x[1] + x[2] - 3)^2*exp(-v)/2 - (x[1] - x[2])^2/2 - dot_self(x[3:])/2", 6))
	if got.Proper == nil || *got.Proper {
		t.Errorf("got %s: %q", got.Ergodicity, got.Reasons)
	}
}

func TestTheFluidFollowsTheVerdictOfBursts(t *testing.T) {
	for formula, stable := range map[string]bool{"-v^2/18-v/2-x^2*exp(-v)/2": false, "-(y-x^2)^2-x^2": false, "-x^2-(y/1e6)^2": true} {
		if got := analyze(t, typed(formula)).Fluid; got.Stable == nil || *got.Stable != stable || !stable && got.Time.Known() {
			t.Errorf("%s: got %+v", formula, got)
		}
	}
}

func TestAStudentTailGivesItsRateAndMoments(t *testing.T) {
	got := analyze(t, under(sampler.Settings{Scale: []float64{1, 0.3}}, typed("-3.5*log(1+(x^2+y^2)/5)")))
	checkNear(t, "the rate's exponent", got.Rate.Exponent, 2.5, 0.01)
	checkNear(t, "the growth for a central limit", got.CLT.Growth, 1.5, 0.01)
	if f := findingOf(got, stability.HeavyTail); f == nil || f.Serious || len(f.Tails) != 2 || math.Abs(f.Tails[0].Exponent-5) > 0.05 {
		t.Errorf("got %+v", got.Findings)
	}
}

func TestNonCentringCuresEightSchools(t *testing.T) {
	centred := findingOf(analyze(t, under(scaled("nuts", 0.2), example("eight-schools"))), stability.Frozen)
	if centred == nil || !centred.Serious || !strings.HasPrefix(centred.Where, "tau below 0.") || !strings.Contains(centred.Remedy, "non-centred") {
		t.Errorf("got %+v", centred)
	}
	if cured := analyze(t, example("eight-schools", "centred", "0")); cured.Serious == nil || *cured.Serious || !*cured.Proper {
		t.Errorf("got %+v", cured.Findings)
	}
}
