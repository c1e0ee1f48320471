package fluidlim_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/sampler"
)

// gradientPathLength is the length of (x·e^(−16s), y·e^(−s)), the path down a normal with precisions 16 and 1.
func gradientPathLength(x, y float64) float64 {
	return quad.Fixed(func(u float64) float64 { return math.Hypot(16*x*math.Pow(u, 15), y) }, 0, 1, 200, nil, 0)
}

func TestFlowTimes(t *testing.T) {
	for name, test := range map[string]struct {
		problem    fluidlim.Problem
		from       string
		ball, time float64
	}{
		"a ray":           {example("wedge"), "0.6,0.8", 0, 1 / steepSpeed},
		"to a ball":       {example("wedge"), "6,8", 4, 6 / steepSpeed},
		"inside the ball": {example("wedge"), "0.6,0.8", 2, 0},
		"a curve":         {example("gaussian-mixture"), "0.5,1", 0, gradientPathLength(0.5, 1) / steepSpeed},
		"slow drift":      {typed("-(1+x^2)^0.25"), "4", 0, 8 / (1.5 * 0.25)},   // ẋ = −1/(4√x)
		"a curve, slowly": {example("weibull-mixture"), "0.5,1", 0.1, 4.208665}, // by integrating half the gradient
		"a narrow valley": {typed("-x^2-1e6*y^2"), "1,1", 0, 2 / steepSpeed},
		"five dimensions": {typedVector("-dot_self(x)", 5), "1,1,1,1,1", 0, math.Sqrt(5) / steepSpeed},
	} {
		t.Run(name, func(t *testing.T) {
			branches := must(fluidlim.Flow(t.Context(), test.problem, point(test.from), test.ball, fluidlim.Settings{})).Branches
			if len(branches) != 1 || branches[0].Probability != 1 {
				t.Fatalf("got %+v", branches)
			}
			checkNear(t, "the time", branches[0].Time, test.time, 1e-4*test.time)
		})
	}
}

func TestAFlowCrossesASingularCone(t *testing.T) {
	// The slope is −(2, 1) above y = 0 and −(2, ½) below it, so the path goes down through the axis.
	problem := typed("-2*abs(x) - (y > 0 ? y : y/2) - 9*fmax(-y - abs(x), 0)")
	b := must(fluidlim.Flow(t.Context(), problem, point("4,1"), 1, fluidlim.Settings{})).Branches[0]
	slope := math.Hypot(2, 0.5)
	along := 4 / slope
	want := math.Sqrt(5)/slopeSpeed(math.Sqrt(5)) + (along-math.Sqrt(along*along-3))/slopeSpeed(slope)
	checkNear(t, "the time", b.Time, want, 1e-4*want)
	if len(b.Crossings) != 1 {
		t.Errorf("crossed %v", b.Crossings)
	}
}

func TestRandomLimits(t *testing.T) {
	// The layer's scale function gives the Weibull mixture the odds (2/π)·arcsin √alpha.
	arcsine := 2 / math.Pi * math.Asin(math.Sqrt(0.2))
	for name, test := range map[string]struct {
		problem fluidlim.Problem
		odds    float64 // of leaving toward the second axis
	}{
		"gaussian":     {example("gaussian-mixture", "alpha", "0.2"), 0.5},
		"weibull":      {example("weibull-mixture", "alpha", "0.2"), arcsine},
		"heavier":      {example("weibull-mixture", "alpha", "0.2", "delta", "0.15"), arcsine},
		"nearly alike": {example("weibull-mixture", "alpha", "0.2", "a", "1.02"), arcsine},
		"heavy steps":  {under(sampler.Settings{Proposal: "student-t", DF: 2.5}, example("weibull-mixture", "alpha", "0.2")), arcsine},
		"shifted":      {typed("log_mix(0.2, -(16*(x-30)^2+y^2)^0.35, -((x-30)^2+16*y^2)^0.35)"), arcsine},
		"nearly flat":  {example("weibull-mixture", "alpha", "0.2", "delta", "0.48"), arcsine},
	} {
		t.Run(name, func(t *testing.T) {
			branches := must(fluidlim.Flow(t.Context(), test.problem, point("1,1"), 0, fluidlim.Settings{})).Branches
			if len(branches) != 2 {
				t.Fatalf("got %d branches", len(branches))
			}
			for _, b := range branches {
				want := test.odds
				if b.Heading[0] > b.Heading[1] {
					want = 1 - want
				}
				checkNear(t, "the probability", b.Probability, want, 4*float64(b.ProbabilityStdErr))
				if name == "gaussian" { // no sliding along the diagonal
					checkNear(t, "the time", b.Time, gradientPathLength(1, 1)/steepSpeed, 1e-3)
				}
			}
		})
	}
}

// With these scales one side's field runs along the diagonal, so noise brings each chain back until it leaves by the other.
func TestASideAlongTheRayIsNoBranch(t *testing.T) {
	problem := under(sampler.Settings{Scale: []float64{2, 0.5}}, example("gaussian-mixture"))
	if got := must(fluidlim.Flow(t.Context(), problem, point("1,1"), 0, fluidlim.Settings{})).Branches; len(got) != 1 || got[0].Heading[1] < 0.99 {
		t.Errorf("got %+v", got)
	}
}

// On exp(−|x| − |y|) the speed along an axis is 0.242, by a long simulation. The convex rule gives 0.214.
func TestSamplersSlide(t *testing.T) {
	const laplace = 4.132434
	gibbs := sampler.Settings{Name: "mwg"}
	for name, test := range map[string]struct {
		problem fluidlim.Problem
		from    string
		time    float64
	}{
		"an axis":          {typed("-abs(x)-abs(y)"), "1,0", laplace},
		"turned":           {typed("-abs(0.6*x+0.8*y)-abs(0.8*x-0.6*y)"), "0.6,0.8", laplace},
		"shifted":          {typed("-abs(x-50)-abs(y-300)"), "-2,0", 2 * laplace},
		"one at a time":    {under(gibbs, typed("-(x^2-x*y+y^2)/2")), "0,1", 2 / steepSpeed},
		"two jumps meet":   {under(gibbs, typed("-abs(x)-abs(y)-abs(z)")), "3,2,1", 9 / slopeSpeed(1)},
		"along a boundary": {under(gibbs, typed("y > 0 ? -abs(x)-y : negative_infinity()")), "2,1", 4 / slopeSpeed(1)},
	} {
		t.Run(name, func(t *testing.T) {
			branches := must(fluidlim.Flow(t.Context(), test.problem, point(test.from), 0, fluidlim.Settings{})).Branches
			if len(branches) != 1 || !branches[0].Slides {
				t.Fatalf("got %+v", branches)
			}
			checkNear(t, "the time", branches[0].Time, test.time, 4*float64(branches[0].TimeStdErr))
			checkNear(t, "its error", branches[0].TimeStdErr, 0, 0.005*test.time)
		})
	}
	// Each coordinate falls at the same speed, so the longest way to the ball is along an axis.
	fluid := must(fluidlim.Analyze(t.Context(), under(gibbs, typed("-abs(x)-abs(y)")), fluidlim.Settings{})).Fluid
	checkNear(t, "the longest time", fluid.Time, 1/slopeSpeed(1), 0.04/slopeSpeed(1))
}

func TestFlowsThatDoNotArrive(t *testing.T) {
	for _, test := range []struct {
		formula, from string
		want          flow.Ending
	}{
		{"-sqrt(abs(x)+abs(y))", "1,0.5", flow.Singular},
		{"-x^2-x^2*y^2-y^2", "1,0", flow.Singular},
		{"-(y-x^2)^2-x^2", "0,1", flow.Singular},
		{"x+y", "1,0", flow.Escapes},
		{"x>0 ? -sqrt(x) : -x^2", "1", flow.Stalls},
	} {
		branches := must(fluidlim.Flow(t.Context(), typed(test.formula), point(test.from), 0, fluidlim.Settings{})).Branches
		if len(branches) != 1 || branches[0].Ending != test.want || branches[0].Time.Known() {
			t.Errorf("%s: got %+v, want %s", test.formula, branches, test.want)
		}
	}
	if got := must(fluidlim.Flow(t.Context(), typed("-log(1+x^2)"), point("1"), 0, fluidlim.Settings{})); len(got.Branches) != 0 || got.Reason == "" {
		t.Errorf("a Cauchy target has no fluid limit, yet got %+v", got)
	}
}
