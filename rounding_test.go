package fluidlim_test

import (
	"math"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

func program(source string) fluidlim.Problem {
	return fluidlim.Problem{Model: must(model.Stan{Source: source}.Compile())}
}

// inv_logit(x) rounds to 1 from x = 53·log 2.
func TestRoundingIsFoundWhereItSetsIn(t *testing.T) {
	for prior, serious := range map[string]bool{"x ~ normal(0, 1);": false, "x ~ normal(0, 1); target += 36 * x;": true} {
		f := findingOf(analyze(t, under(scaled("rwm", 1), program("parameters { real x; }\nmodel { "+prior+"\n0 ~ bernoulli(inv_logit(x)); }"))), stability.Rounding)
		if f == nil || f.Serious != serious || math.Abs(f.From[0]-53*math.Ln2) > 0.05 || f.Source.Line != 3 || !strings.Contains(f.Remedy, "bernoulli_logit") {
			t.Errorf("%s: got %+v", prior, f)
		}
	}
}

func TestRoundingOfADensityNamesTheColumn(t *testing.T) {
	f := findingOf(analyze(t, fluidlim.Problem{Model: must(model.Formula{PDF: "2 * exp(-x^2)"}.Compile())}), stability.Rounding)
	if f == nil || f.Serious || f.Source.Column != 5 || math.Abs(float64(f.Radius)-math.Sqrt(1075*math.Ln2)) > 0.05 || !strings.Contains(f.Remedy, "--logpdf") {
		t.Errorf("got %+v", f)
	}
}

// Each start from (−2, 2) has exp(−1000·x²) = 0 with probability 0.57.
func TestRoundingAtTheStartsIsSerious(t *testing.T) {
	f := findingOf(analyze(t, under(scaled("rwm", 0.05), typed("log(exp(-1000*x^2))"))), stability.Rounding)
	if f == nil || !f.Serious || f.Mass != 0 {
		t.Errorf("got %+v", f)
	}
}

// Under beta(a, a), logit(p) exceeds 37 with probability e^(−37a)/2.
func TestAParameterRoundsToItsBoundOnlyIfMassIsThere(t *testing.T) {
	bounded := func(prior string) *stability.Finding {
		return findingOf(analyze(t, program("parameters { real<lower=0, upper=1> p; } model { p ~ "+prior+"; }")), stability.Rounding)
	}
	if f := bounded("beta(0.05, 0.05)"); f == nil || !f.Serious || !strings.Contains(f.Evidence, "p rounds to 1") {
		t.Errorf("got %+v", f)
	}
	if f := bounded("beta(2, 2)"); f != nil {
		t.Errorf("got %+v", f)
	}
}

func TestAHealthyRegressionHasNoRounding(t *testing.T) {
	got := analyze(t, program(`parameters { real a; real b; real<lower=0> sigma; }
		model { [a, b, sigma] ~ normal(0, 5); [1, 2.5, 2.9, 4.2, 4.8, 6.3] ~ normal(a + b * [1, 2, 3, 4, 5, 6], sigma); }`))
	if f := findingOf(got, stability.Rounding); f != nil {
		t.Errorf("got %+v", f)
	}
}
