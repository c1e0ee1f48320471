package fluidlim_test

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/stability"
)

func TestABudgetGivesOnlyWhatIsSettledWhateverTheThreads(t *testing.T) {
	for name, p := range map[string]fluidlim.Problem{
		"cauchy": typed("-log(1+x^2)"), "flat": typed("-(a+b)^2"), "own": {Model: example("queue").Model},
		"warm-up": program("parameters { real x; } model { x ~ normal(0, 1); 0 ~ bernoulli(inv_logit(x)); }"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			within := func(budget int64, threads int) fluidlim.Analysis {
				return must(fluidlim.Analyze(t.Context(), p, fluidlim.Settings{Budget: budget, Threads: threads}))
			}
			whole := within(0, 1)
			needed := whole.Budget.Used
			if got := within(needed, 3); got.Budget.Exhausted || got.Budget.Used != needed || got.Ergodicity != whole.Ergodicity {
				t.Fatalf("%d should be enough, and gave %+v", needed, got.Budget)
			}
			for _, budget := range []int64{1, needed / 20, needed / 2, needed - 1} {
				got := within(budget, 1)
				if one, many := string(must(json.Marshal(got))), string(must(json.Marshal(within(budget, 4)))); one != many {
					t.Errorf("the threads changed\n%s\nto\n%s", one, many)
				}
				switch {
				case !got.Budget.Exhausted || got.Budget.Used != budget || !strings.Contains(got.Reasons[len(got.Reasons)-1], "budget"):
					t.Errorf("at %d of %d: %+v, %q", budget, needed, got.Budget, got.Reasons)
				case got.Ergodicity != stability.Inconclusive && (got.Ergodicity != whole.Ergodicity || budget == 1):
					t.Errorf("at %d of %d the verdict is %s", budget, needed, got.Ergodicity)
				case got.Serious != nil && (!*got.Serious || !*whole.Serious), got.Proper != nil && *got.Proper != *whole.Proper:
					t.Errorf("at %d of %d: %+v", budget, needed, got.Result)
				case budget == needed-1 && name != "own" && got.Ergodicity != whole.Ergodicity:
					t.Errorf("the verdict was lost with the last evaluation")
				}
			}
		})
	}
}

func TestAComparisonSaysWhatAChangeDid(t *testing.T) {
	flat, cauchy, normal := regression(""), regression("[a, b] ~ cauchy(0, 2.5);"), regression("[a, b] ~ normal(0, 2.5);")
	for _, test := range []struct {
		a, b fluidlim.Problem
		want string
	}{
		{flat, cauchy, "improper cured, heavy-tail introduced"},
		{cauchy, normal, "heavy-tail cured"},
		{cauchy, cauchy, "heavy-tail kept"},
		{cauchy, flat, "heavy-tail undecided, improper introduced"}, // to lose the mass is no cure
	} {
		var got []string
		for _, change := range must(fluidlim.Compare(t.Context(), test.a, test.b, fluidlim.Settings{})).Changes {
			if change.Kind == stability.Improper || change.Kind == stability.HeavyTail {
				got = append(got, string(change.Kind)+" "+string(change.Outcome))
			}
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestARunIsMeasuredAgainstEachFinding(t *testing.T) {
	// The second mode is the lighter one, at 1, and the edge lies half way to it.
	p := under(scaled("rwm", 0.1), typed("log_sum_exp(-50*(x-1)^2-1, -50*(x+1)^2)"))
	p.Run = &stability.Run{Values: map[string][]float64{"x": nil}}
	for i := range 100 {
		p.Run.Values["x"], p.Run.Divergent = append(p.Run.Values["x"], float64(i)/50-1.57), append(p.Run.Divergent, i == 3 || i >= 95)
	}
	got := findingOf(analyze(t, p), stability.Multimodal).Fit
	if got == nil || got.Side != "above" || math.Abs(float64(got.Edge)) > 0.005 || math.Abs(got.Nearest-0.41) > 1e-9 || got.Inside != 21 || got.Divergences != 6 || got.DivergencesNear != 5 {
		t.Errorf("got %+v", got)
	}
	p.Run.Divergent = nil
	if _, err := fluidlim.Analyze(t.Context(), p, fluidlim.Settings{}); !errors.Is(err, fluidlim.ErrInput) {
		t.Errorf("got %v", err)
	}
}

// If x has moments below 5, then x³ has them below 5/3.
func TestTransformedParametersHaveTailsButAreNotSerious(t *testing.T) {
	got := analyze(t, under(scaled("rwm", 1), program(`parameters { real x; }
		transformed parameters { real cube = x^3; real bounded = inv_logit(x); } model { x ~ student_t(5, 0, 1); }`)))
	f := findingOf(got, stability.HeavyTail)
	if f == nil || f.Serious || len(f.Tails) != 2 || f.Tails[1].Name != "cube" || !f.Tails[1].Transformed || math.Abs(f.Tails[1].Exponent-5.0/3) > 0.05 {
		t.Errorf("got %+v", f)
	}
}
