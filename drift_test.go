package fluidlim_test

import (
	"math"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/sampler"
)

func TestDrift(t *testing.T) {
	// On the Weibull mixture's upper cone, log π = −Q^0.4/2 with Q = 16x² + y².
	q := 16*9e26 + 1e28
	slope := []float64{-0.4 * math.Pow(q, -0.6) * 16 * 3e13, -0.4 * math.Pow(q, -0.6) * 1e14}
	steepness := math.Hypot(slope[0], slope[1])
	gain := slopeSpeed(steepness) / steepness
	for name, test := range map[string]struct {
		problem    fluidlim.Problem
		at         string
		drift      []float64
		acceptance float64
		tolerance  float64
	}{
		// These four are from two-dimensional quadrature.
		"wedge":         {example("wedge"), "3,1", []float64{-0.3165521, -0.07372118}, 0.4339272, 2e-4},
		"near the mode": {example("wedge"), "0.5,-0.2", []float64{-0.03041802, 0.05656679}, 0.6858913, 2e-4},
		"on a tie":      {example("gaussian-mixture"), "30,30", []float64{-0.2117583, -0.2117583}, 0.7299487, 2e-4},
		"log scale":     {typed("-50*x2-25*(1+x1^2)*exp(-2*x2)"), "1,-5000", []float64{-0.1089181, 0.3768602}, 0.4719377, 2e-4},

		"gentle slope at 1e14":   {example("weibull-mixture"), "3e13,1e14", []float64{gain * slope[0], gain * slope[1]}, 1 - steepness*steepSpeed, 1e-5},
		"cliff at 1e300":         {typed("-x^4"), "1e300", []float64{-steepSpeed}, 0.5, 1e-7},
		"half the gradient":      {under(mala, example("weibull-mixture")), "3e13,1e14", []float64{slope[0] / 2, slope[1] / 2}, 1, 1e-9},
		"contraction":            {under(mala, typed("-x^2/2")), "1e14", []float64{-5e13}, 1, 1e-9},
		"a condition overflows":  {typed("x^4 > y^4 ? -abs(x) : -abs(y)"), "2e100,1e100", []float64{-slopeSpeed(1), 0}, 0.5 + slopeSpeed(1), 1e-5},
		"a condition underflows": {typed("log(fmax((1+x^2)^-2, exp(-x^2/2)))"), "1e90", []float64{-2e-90}, 1, 1e-6},
		"mean of t(3)⁺":          {under(sampler.Settings{Proposal: "student-t", DF: 3}, typed("-x^2-y^2")), "0,1e40", []float64{0, -math.Sqrt(3) / math.Pi}, 0.5, 1e-5},
		// Σu/√(2π·u'Σu) for u = (−1, 0).
		"covariance": {under(sampler.Settings{Covariance: [][]float64{{4, 1}, {1, 1}}}, typed("-x^2-y^2")), "1e20,0", []float64{-2 * steepSpeed, -steepSpeed / 2}, 0.5, 1e-6},
	} {
		t.Run(name, func(t *testing.T) {
			got := must(fluidlim.Drift(t.Context(), test.problem, point(test.at), fluidlim.Settings{}))
			size := math.Hypot(test.drift[0], test.drift[len(test.drift)-1])
			for i, want := range test.drift {
				checkNear(t, "the drift", got.Drift[i], want, test.tolerance*size)
			}
			checkNear(t, "acceptance", got.Acceptance, test.acceptance, test.tolerance)
		})
	}
}

func TestStandardErrorsCoverTheTruth(t *testing.T) {
	// Down a cliff, a uniform step gains a quarter of its half-width.
	got := must(fluidlim.Drift(t.Context(), under(sampler.Settings{Proposal: "uniform", Scale: []float64{2}}, typed("-x^2")), point("1e6"), fluidlim.Settings{}))
	checkNear(t, "the drift", got.Drift[0], -0.5, 4*float64(got.Estimate.StdErr[0]))
	checkNear(t, "its standard error", got.Estimate.StdErr[0], 0, 2.5e-5)

	// Steps of 100 land in the bulk with a probability near 1e-9, which no design resolves.
	got = must(fluidlim.Drift(t.Context(), under(sampler.Settings{Scale: []float64{100}}, typedVector("-dot_self(x)/2", 5)), point("1,1,1,1,1"), fluidlim.Settings{}))
	checkNear(t, "acceptance", got.Acceptance, 1e-9, got.AcceptanceStdErr)
}

// On a ridge along the diagonal, the drift is the same at any radius and however the square is typed.
func TestDriftIsAsAccurateFarOutAsNear(t *testing.T) {
	near := must(fluidlim.Drift(t.Context(), typed("-(x-y)^2-abs(x)"), point("30.5,30"), fluidlim.Settings{}))
	for _, formula := range []string{"-(x-y)^2-abs(x)", "-x^2+2*x*y-y^2-abs(x)"} {
		far := must(fluidlim.Drift(t.Context(), typed(formula), point("100000000000000000000.5,1e20"), fluidlim.Settings{Seed: 1}))
		for i, want := range near.Drift {
			checkNear(t, formula, far.Drift[i], float64(want), 5*float64(near.Estimate.StdErr[i]+far.Estimate.StdErr[i]))
			checkNear(t, "its standard error", far.Estimate.StdErr[i], 0, 5e-4)
		}
	}
}

func TestLimitField(t *testing.T) {
	// Σu/√(2π·u'Σu), for u = −(16·0.2, 1) and Σ = diag(4, ¼).
	got := must(fluidlim.Drift(t.Context(), under(sampler.Settings{Scale: []float64{2, 0.5}}, example("gaussian-mixture")), point("0.2,1"), fluidlim.Settings{}))
	checkNear(t, "h₁", got.Field[0], -12.8*steepSpeed/math.Sqrt(41.21), 1e-6)
	checkNear(t, "h₂", got.Field[1], -0.25*steepSpeed/math.Sqrt(41.21), 1e-6)

	// Half the gradient of −√|x|, at 4.
	got = must(fluidlim.Drift(t.Context(), typed("-(1+x^2)^0.25"), point("4"), fluidlim.Settings{}))
	checkNear(t, "h", got.Field[0], -0.125, 1e-7)

	for at, problem := range map[string]fluidlim.Problem{"1,1": example("gaussian-mixture"), "0,0": example("wedge"), "5": typed("-log(1+x^2)")} {
		if got := must(fluidlim.Drift(t.Context(), problem, point(at), fluidlim.Settings{})); got.Field != nil || got.Reason == "" {
			t.Errorf("at %s there is no limit field, yet got %+v", at, got.Limit)
		}
	}
}
