package fluidlim_test

import (
	"errors"
	"math"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/model"
)

func TestEnsembles(t *testing.T) {
	// The mean final radius from radius 1000, on which independent implementations agree.
	for _, test := range []struct {
		problem fluidlim.Problem
		steps   int64
		want    float64
	}{
		{example("wedge"), 500, 800.67}, {example("gaussian-mixture"), 500, 874.08},
		{example("weibull-mixture"), 2000, 880.17}, {under(mala, example("weibull-mixture")), 2000, 856.01},
	} {
		got := must(fluidlim.Simulate(t.Context(), test.problem, fluidlim.Run{Radius: 1000, Steps: test.steps, Chains: 8192}, fluidlim.Settings{})).Final
		checkNear(t, "the mean radius", got.MeanNorm, test.want, 4*float64(got.MeanNormStdErr))
	}
}

func TestRescaledPathsCloseOnTheFlow(t *testing.T) {
	run := fluidlim.Run{From: point("0.6,0.8"), Radius: 1e4, Time: 1, Chains: 512}
	got := must(fluidlim.Simulate(t.Context(), example("wedge"), run, fluidlim.Settings{}))
	checkNear(t, "η(1)", got.Final.Mean[0], 0.6*(1-steepSpeed), 4*float64(got.Final.MeanStdErr[0]))
	checkNear(t, "the gap", got.Gap, 0.00955, 4*float64(got.GapStdErr)) // from a brute-force simulation

	// Noise falls like 1/√r, also about a limit that branches and then drains.
	run = fluidlim.Run{From: point("1,1"), Radius: 1e3, Time: 5}
	coarse := must(fluidlim.Simulate(t.Context(), example("gaussian-mixture"), run, fluidlim.Settings{}))
	run.Radius *= 25
	fine := must(fluidlim.Simulate(t.Context(), example("gaussian-mixture"), run, fluidlim.Settings{}))
	checkNear(t, "the ratio of gaps", coarse.Gap/fine.Gap, 5, 1)
}

func TestTimeScales(t *testing.T) {
	problem, run := typed("-(1+x^2)^0.25"), fluidlim.Run{From: point("1"), Radius: 1e5, Time: 1, Beta: new(0.0)}
	got := must(fluidlim.Simulate(t.Context(), problem, run, fluidlim.Settings{}))
	checkNear(t, "below β = ½, η(1)", got.Final.Mean[0], 1, 0.002)
	checkNear(t, "its gap to a limit that stands still", got.Gap, 0, 0.005)

	run.Radius, run.Beta = 1e4, nil
	got = must(fluidlim.Simulate(t.Context(), problem, run, fluidlim.Settings{}))
	checkNear(t, "at β = ½, η(1)", got.Final.Mean[0], math.Pow(1-0.375, 2.0/3), 0.03) // x^1.5 falls at the rate 3/8
	if got.Beta != 0.5 || got.Steps != 1e6 {
		t.Errorf("β = %g and %d steps", got.Beta, got.Steps)
	}
}

func TestDisplacementSurvivesAtAnyRadius(t *testing.T) {
	got := must(fluidlim.Simulate(t.Context(), example("wedge"), fluidlim.Run{From: point("0.6,0.8"), Radius: 1e250, Steps: 1000}, fluidlim.Settings{})).Final
	checkNear(t, "the displacement", got.Displacement[1], -800*steepSpeed, 4*float64(got.DisplacementStdErr[1]))
}

func TestBadRuns(t *testing.T) {
	for name, run := range map[string]fluidlim.Run{
		"no length":       {},
		"two lengths":     {Steps: 1, Time: 1},
		"too many chains": {Steps: 1, Chains: 2e8},
		"too much work":   {From: point("1,1"), Radius: 1e14, Time: 1},
		"too far":         {From: point("1e200,1"), Radius: 1e200, Steps: 1},
		"NaN start":       {From: model.NewPoint(math.NaN(), 1), Steps: 1},
		"NaN radius":      {Radius: math.NaN(), Steps: 1},
		"wrong dimension": {From: point("1"), Steps: 1},
	} {
		if _, err := fluidlim.Simulate(t.Context(), example("wedge"), run, fluidlim.Settings{}); !errors.Is(err, fluidlim.ErrInput) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
