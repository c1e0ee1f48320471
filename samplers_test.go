package fluidlim_test

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/stability"
)

func scaled(name string, scale float64) sampler.Settings {
	return sampler.Settings{Name: name, Scale: []float64{scale}}
}

func hmc(scale float64, leapfrogs int) sampler.Settings {
	return sampler.Settings{Name: "hmc", Scale: []float64{scale}, Leapfrogs: leapfrogs}
}

func TestEachSamplersDrift(t *testing.T) {
	normal := distuv.UnitNormal
	// L leapfrog steps of size ε on a unit normal carry x to x·cos(Lθ), for cos θ = 1 − ε²/2.
	turn := math.Cos(5*math.Acos(1-0.3*0.3/2)) - 1
	// A full tree of depth 3 moves by the gap between two points, uniform over its halves of 4.
	const treeSquare = 4*4 + 2*(4*4-1)/12.0
	// On a gentle slope ℓ, a step of variance v drifts by vℓ/2.
	const weibull, far, slope = "-(1 + x^2)^0.25", "1e40", -0.5e-20
	for _, test := range []struct {
		why, formula, at string
		sampler          sampler.Settings
		drift            []float64
		acceptance       float64
	}{
		{"exp(10000) overflows; by quadrature", "-50*x2 - 25*(1 + x1^2)*exp(-2*x2)", "1,-5000", sampler.Settings{}, []float64{-0.1089181, 0.3768602}, 0.4719377},
		{"a quarter of the half-width", "-x^2", "1e6", sampler.Settings{Proposal: "uniform", Scale: []float64{2}}, []float64{-0.5}, 0.5},
		{"each coordinate half of the time", "-x^2 - y^2", "1e6,-3e6", scaled("mwg", 1), []float64{-steepSpeed / 2, steepSpeed / 2}, 0.5},
		{"each coordinate by its odds", "-x^2 - y^2", "1e80,-3e80", sampler.Settings{Name: "mwg", Weights: []float64{1, 3}}, []float64{-steepSpeed / 4, 3 * steepSpeed / 4}, 0.5},
		{"half way home", "-x^2/2", "100", scaled("ula", 1), []float64{-50}, 1},
		{"half way home, where log π overflows", "-x^2/2", "1e200", scaled("ula", 1), []float64{-5e199}, 1},
		{"bΦ(b) + φ(b) for b = 1/2", "-x^4", "1e6", scaled("malta", 1), []float64{-normal.CDF(0.5)/2 - normal.Prob(0.5)}, normal.CDF(0.5)},
		{"the same for b = 1", "-x^4", "1e100", sampler.Settings{Name: "malta", Cap: 2}, []float64{-normal.CDF(1) - normal.Prob(1)}, normal.CDF(1)},
		{"every step leads in, so twice rwm", "-x^4", "1e6", scaled("barker", 1), []float64{-2 * steepSpeed}, 1},
		{"the same where the log ratio cancels", "-x^4", "1e30", scaled("barker", 1), []float64{-2 * steepSpeed}, 1},
		{"gentle slope", weibull, far, scaled("barker", 1), []float64{slope / 2}, 1},
		{"a rotation", "-x^2/2", "1000", hmc(0.3, 5), []float64{1000 * turn}, 1},
		{"a rotation, where the energy overflows", "-x^2/2", "1e200", hmc(0.3, 5), []float64{1e200 * turn}, 1},
		{"half a turn, whose energies cancel", "-x^2/2", "1e50", hmc(1, 3), []float64{-2e50}, 1},
		{"gentle slope", weibull, far, hmc(0.3, 5), []float64{1.5 * 1.5 * slope / 2}, 1},
		{"gentle slope", weibull, far, sampler.Settings{Name: "nuts", MaxDepth: 3}, []float64{treeSquare * slope / 2}, 1},
		{"the first step diverges", "-x^4", "1e20", scaled("nuts", 0.1), []float64{0}, 0},
		{"any proposal is taken", "-x^2/2", "1e100", scaled("independence", 2), []float64{-1e100}, 1},
		{"the proposal is the target", "-x^2/18", "1e20", scaled("independence", 3), []float64{-1e20}, 1},
	} {
		t.Run(test.sampler.Name+": "+test.why, func(t *testing.T) {
			t.Parallel()
			got := must(fluidlim.Drift(t.Context(), under(test.sampler, typed(test.formula)), point(test.at), fluidlim.Settings{}))
			for i, want := range test.drift {
				if stdErr := float64(got.Estimate.StdErr[i]); want != 0 && stdErr > 5e-3*math.Abs(want) {
					t.Errorf("the standard error is %g, on a drift of %g", stdErr, want)
				} else {
					checkNear(t, "the drift", got.Drift[i], want, 5*stdErr+1e-5*math.Abs(want))
				}
			}
			checkNear(t, "the acceptance", got.Acceptance, test.acceptance, 5*got.AcceptanceStdErr+1e-5)
			if test.formula == weibull { // h(x) = r^β·Δ(rx), which is the drift itself this far out
				checkNear(t, "the limit", got.Field[0], test.drift[0], 1e-4*math.Abs(test.drift[0]))
			}
		})
	}
}

func TestTheDriftIsTheMeanOfOneSimulatedStep(t *testing.T) {
	for _, name := range sampler.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := under(sampler.Settings{Name: name, Covariance: [][]float64{{0.5, 0.3}, {0.3, 0.6}}}, typed(skewed))
			step := must(fluidlim.Drift(t.Context(), p, point("1.2,-1"), fluidlim.Settings{}))
			run := must(fluidlim.Simulate(t.Context(), p, fluidlim.Run{From: point("1.2,-1"), Steps: 1, Chains: 100000}, fluidlim.Settings{}))
			for i, want := range run.Final.Displacement {
				checkNear(t, "the drift", step.Drift[i], want, 4*math.Hypot(float64(run.Final.DisplacementStdErr[i]), float64(step.Estimate.StdErr[i])))
			}
			checkNear(t, "the acceptance", step.Acceptance, run.Final.Acceptance, 4*math.Hypot(0.5/math.Sqrt(100000), step.AcceptanceStdErr))
		})
	}
}

// skewed makes exp(x) a Gamma(2) variable, and y − x/2 an independent standard normal.
const skewed = "2*x - exp(x) - (y - x/2)^2/2"

func TestEachSamplerFindsTheMeanOfALogGamma(t *testing.T) {
	const digamma2 = 0.4227843
	for _, s := range []sampler.Settings{
		scaled("rwm", 0.5), scaled("mwg", 0.5), scaled("mala", 0.5), scaled("malta", 0.5), scaled("barker", 0.5), hmc(0.5, 3), scaled("nuts", 0.5), scaled("independence", 3),
	} {
		run := must(fluidlim.Simulate(t.Context(), under(s, typed("2*x - exp(x)")), fluidlim.Run{From: point("0"), Steps: 100, Chains: 8192}, fluidlim.Settings{}))
		checkNear(t, s.Name+"'s mean", run.Final.Mean[0], digamma2, 4*float64(run.Final.MeanStdErr[0]))
	}
}

func TestAnEnsembleOfLangevinChains(t *testing.T) {
	run := must(fluidlim.Simulate(t.Context(), under(mala, example("weibull-mixture")), fluidlim.Run{Radius: 1000, Steps: 2000, Chains: 4096}, fluidlim.Settings{}))
	checkNear(t, "the mean norm", run.Final.MeanNorm, 856.0119, 4*float64(run.Final.MeanNormStdErr)) // from an independent simulation
}

// The values are CmdStan 2.39's means over 300,000 draws, each with its standard error.
func TestNUTSGrowsTheTreesThatStanDoes(t *testing.T) {
	dense := sampler.Settings{Name: "nuts", Scale: []float64{0.875319}, Covariance: [][]float64{{0.776291, 0.257837}, {0.257837, 1.07187}}}
	for _, test := range []struct {
		sampler                                 sampler.Settings
		depth, leapfrogs, acceptance, divergent [2]float64
	}{
		{scaled("nuts", 0.15), [2]float64{3.55031, 0.0014}, [2]float64{16.3591, 0.018}, [2]float64{0.99613, 1e-5}, [2]float64{0, 1e-5}},
		{scaled("nuts", 1.2), [2]float64{1.44891, 0.0009}, [2]float64{2.35373, 0.0024}, [2]float64{0.49813, 0.0007}, [2]float64{0.00718, 0.00015}},
		{dense, [2]float64{1.78144, 0.0009}, [2]float64{3.1761, 0.0029}, [2]float64{0.83755, 0.00044}, [2]float64{1e-5, 1e-5}},
	} {
		run := fluidlim.Run{From: point("0.4,0.2"), Steps: 4000, Chains: 64}
		got := must(fluidlim.Simulate(t.Context(), under(test.sampler, typed(skewed)), run, fluidlim.Settings{})).Trees
		checkNear(t, "the depth", got.Depth, test.depth[0], 4*math.Hypot(test.depth[1], float64(got.DepthStdErr)))
		checkNear(t, "the leapfrog steps", got.Leapfrogs, test.leapfrogs[0], 4*math.Hypot(test.leapfrogs[1], float64(got.LeapfrogsStdErr)))
		checkNear(t, "the acceptance", got.Acceptance, test.acceptance[0], 4*math.Hypot(test.acceptance[1], float64(got.AcceptanceStdErr)))
		checkNear(t, "the divergent share", got.Divergent, test.divergent[0], 4*math.Hypot(test.divergent[1], float64(got.DivergentStdErr)))
	}
}

func TestAStanProgramGetsWhatStanRuns(t *testing.T) {
	m := must(model.Stan{Source: "parameters { real x; } model { x ~ normal(0, 50); }"}.Compile())
	for want, s := range map[string]sampler.Settings{
		`^nuts, max depth 10, scale [3-7]\d(\.\d)?, from a warm-up$`: {},
		`^nuts, max depth 10, scale 2$`:                              {Scale: []float64{2}},
		`^nuts, max depth 10, scale 1$`:                              {Name: "nuts"},
		`^rwm, normal proposal, scale 1$`:                            {Name: "rwm"},
	} {
		got := must(fluidlim.Simulate(t.Context(), fluidlim.Problem{Model: m, Sampler: s}, fluidlim.Run{Steps: 1}, fluidlim.Settings{}))
		if !regexp.MustCompile(want).MatchString(got.Sampler) {
			t.Errorf("%+v gives %q", s, got.Sampler)
		}
	}
}

func TestChainsThatLeapComeHomeOrSayWhyNot(t *testing.T) {
	for _, test := range []struct {
		formula, from string
		sampler       sampler.Settings
		want          error
	}{
		{"-x^2/2", "1e100", scaled("independence", 2), nil},
		{"-x^2/2", "1e100", scaled("nuts", 0.5), nil},
		{"-x^2/2", "1e200", hmc(0.3, 5), nil},
		{"-x^2/2", "1e200", scaled("nuts", 0.5), chain.ErrOutOfRange},
		{"-x^4", "10", scaled("ula", 1), chain.ErrEscaped},
		{"log(x) - x", "1", scaled("ula", 1), chain.ErrNoDensity},
	} {
		run := fluidlim.Run{From: point(test.from), Steps: 400, Chains: 8}
		got, err := fluidlim.Simulate(t.Context(), under(test.sampler, typed(test.formula)), run, fluidlim.Settings{})
		if !errors.Is(err, test.want) || err != nil && !errors.Is(err, fluidlim.ErrInput) {
			t.Errorf("%s on %s: got %v, want %v", test.sampler.Name, test.formula, err, test.want)
		} else if err == nil && !(0.1 < got.Final.MeanNorm && got.Final.MeanNorm < 2) {
			t.Errorf("%s from %s ends at a mean distance of %g", test.sampler.Name, test.from, got.Final.MeanNorm)
		}
	}
}

func TestVerdictsOnEachSampler(t *testing.T) {
	const laplace, weibull, strip = "-sqrt(1 + x^2 + y^2)", "-(1 + x^2)^0.25", "-sqrt(1 + x^2 + y^2) + log(1 + x^8*(y - 3)^2)"
	for _, test := range []struct {
		why, formula string
		sampler      sampler.Settings
		truth        stability.Ergodicity
		decided      bool // or else inconclusive will do
	}{
		{"a steady slope", laplace, scaled("mwg", 1), stability.Geometric, true},
		{"a steady slope", laplace, scaled("ula", 1), stability.Geometric, true},
		{"a steady slope", laplace, scaled("barker", 1), stability.Geometric, true},
		{"a steady slope", laplace, hmc(0.3, 5), stability.Geometric, true},
		{"a steady slope", laplace, scaled("nuts", 0.5), stability.Geometric, false},
		{"the cap cures it", "-x^4", scaled("malta", 1), stability.Geometric, true},
		{"gradients do not help", weibull, hmc(0.3, 5), stability.Subgeometric, true},
		{"nor do trees of bounded depth", weibull, scaled("nuts", 0.3), stability.Subgeometric, true},
		{"improper", "x", scaled("barker", 1), stability.NotErgodic, true},
		{"coordinate moves follow these ridges", "-(x^2 + x^2*y^2 + y^2)", scaled("mwg", 1), stability.Geometric, false},
		{"but not these, whatever z does", "-(x^2 + (x^2 - y^2)^2/4 + y^2) - z^2", scaled("mwg", 1), stability.Subgeometric, false},
		{"contracts", "-x^2/2", scaled("ula", 1), stability.Geometric, false},
		{"overshoots", "-x^2/2", scaled("ula", 2.1), stability.NotErgodic, false},
		{"explodes for any step", "-x^4", scaled("ula", 0.05), stability.NotErgodic, false},
		{"a gradient like 1/y throws it any distance", strip, scaled("ula", 1), stability.Subgeometric, false},
		{"a gradient like 1/y freezes it", strip, hmc(0.3, 5), stability.Subgeometric, false},
		{"steps stay bounded", "-x^4 - y^4", scaled("barker", 1), stability.Geometric, false},
		{"contracts", "-x^2/2", hmc(0.3, 5), stability.Geometric, false},
		{"maps x to −x", "-x^2/2", hmc(1, 3), stability.NotErgodic, false},
		{"too long to compute exactly", "-x^2/2", hmc(1, 30000), stability.NotErgodic, false},
		{"contracts", "-(x^2 + y^2)/2", scaled("nuts", 0.3), stability.Geometric, false},
		{"bounded weights", "-x^2/2", scaled("independence", 2), stability.Geometric, false},
		{"unbounded weights", "-x^2/2", scaled("independence", 0.5), stability.Subgeometric, false},
	} {
		t.Run(test.sampler.Name+": "+test.why, func(t *testing.T) {
			t.Parallel()
			got := must(fluidlim.Analyze(t.Context(), under(test.sampler, typed(test.formula)), fluidlim.Settings{}))
			if got.Ergodicity != test.truth && (test.decided || got.Ergodicity != stability.Inconclusive) {
				t.Errorf("got %s (%s), want %s", got.Ergodicity, strings.Join(got.Reasons, "; "), test.truth)
			}
		})
	}
}

func TestPathsFollowTheFlowOfEachSampler(t *testing.T) {
	for _, test := range []struct {
		formula string
		sampler sampler.Settings
	}{
		{"-x^4 - y^4", scaled("malta", 1)},
		{"-sqrt(1 + x^2 + 4*y^2)", scaled("barker", 1)},
		{"-sqrt(1 + x^2 + 4*y^2)", sampler.Settings{Name: "mwg", Weights: []float64{1, 2}}},
		{"-sqrt(1 + x^2 + 4*y^2)", hmc(0.3, 3)},
		{"-(1 + x^2 + 4*y^2)^0.45", sampler.Settings{Name: "nuts", Scale: []float64{0.1}, MaxDepth: 2}},
	} {
		t.Run(test.sampler.Name, func(t *testing.T) {
			t.Parallel()
			run := fluidlim.Run{From: point("0.6,0.8"), Radius: 3e4, Time: 0.7, Chains: 16}
			got := must(fluidlim.Simulate(t.Context(), under(test.sampler, typed(test.formula)), run, fluidlim.Settings{}))
			// The noise of n steps of size 1 or less is about √n.
			if most := 3 * math.Sqrt(float64(got.Steps)) / run.Radius; !(float64(got.Gap) < most) || 1-got.Final.MeanNorm < 2*float64(got.Gap) {
				t.Errorf("the gap is %g (%s), on the way to radius %g", got.Gap, got.GapReason, got.Final.MeanNorm)
			}
		})
	}
}
