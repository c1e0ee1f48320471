package fluidlim_test

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// The state spaces of the chains below.
const (
	onLine     = "real x;"
	onHalfLine = "real<lower=0> x;"
	onPlane    = "real x; real y;"
	onQuadrant = "real<lower=0> x; real<lower=0> y;"
)

// shorterQueue sends an arrival to the shorter of two queues, or serves one of them.
const shorterQueue = `vector[2] x_next = x;
	int event = categorical_rng([0.3, 0.25, 0.45]');
	if (event == 1) x_next[x[1] <= x[2] ? 1 : 2] += 1;
	else x_next[event - 1] = fmax(x[event - 1] - 1, 0);`

// ownProgram takes the state, and either the generated quantities or the expression for x_next.
func ownProgram(state, step string) model.Stan {
	if !strings.Contains(step, ";") {
		step = "real x_next = " + step + ";"
	}
	return model.Stan{Source: "parameters { " + state + " }\ngenerated quantities { " + step + " }"}
}

func own(state, step string) fluidlim.Problem {
	return fluidlim.Problem{Model: must(ownProgram(state, step).Compile())}
}

func TestOwnDriftKeepsItsDigits(t *testing.T) {
	for _, c := range []struct {
		why, state, step, at string
		want                 float64
		listed               bool
	}{
		{"2p − 1", onHalfLine, "fmax(x + 2 * bernoulli_rng(0.3) - 1, 0)", "1e100", -0.4, true},
		{"on the face only an arrival moves it", onHalfLine, "fmax(x + 2 * bernoulli_rng(0.3) - 1, 0)", "0", 0.3, true},
		{"opposite normals cancel", onHalfLine, "abs(normal_rng(x - 3 / (1 + x)^0.5, 1))", "1e100", -3e-50, false},
		{"and so do uniforms", onLine, "uniform_rng(x - 1 - 2 / x, x + 1 - 2 / x)", "1e100", -2e-100, false},
		{"and logistics", onLine, "logistic_rng(x - 2 / x, 3)", "-1e80", 2e-80, false},
		{"a drift within the odds", onHalfLine, "abs(x + 2 * bernoulli_rng(0.5 - 1 / (4 + x)) - 1)", "1e100", -2e-100, true},
		{"λ − 3", onHalfLine, "fmax(x + poisson_rng(2.5) - 3, 0)", "1e50", -0.5, true},
		{"a draw that depends on a draw: 0.25·4·0.5", onLine, "x + binomial_rng(4, bernoulli_rng(0.25) * 0.5)", "1e30", 0.5, true},
		{"a draw in a branch not taken weighs 1", onLine, "x + (x < 1 ? bernoulli_rng(x) : categorical_rng([0.2, 0.8]'))", "7", 1.8, true},
		{"a small coordinate beside a huge one", onPlane, "real x_next = x + y + std_normal_rng(); real y_next = y;", "1e100,0.25", 0.25, false},
		{"a tie of huge coordinates", onPlane, "real x_next = x + (x > y ? -1 : 2) * bernoulli_rng(0.5); real y_next = y;", "1e40,9999999999999999999999999999999999999999", -0.5, true},
		{"an index that is drawn", asVector, shorterQueue, "1e100,3e100", 0.3 - 0.25, true},
		{"contraction", onLine, "normal_rng(0.25 * x, 1)", "1e100", -0.75e100, false},
	} {
		r := must(fluidlim.Drift(t.Context(), own(c.state, c.step), point(c.at), fluidlim.Settings{}))
		checkNear(t, c.why, r.Drift[0], c.want, 1e-12*math.Abs(c.want))
		if r.Listed != c.listed || !(float64(r.Estimate.StdErr[0]) < 1e-11*math.Abs(c.want)) {
			t.Errorf("%s: listed is %v, and the error %g", c.why, r.Listed, r.Estimate.StdErr[0])
		}
	}
}

func TestOwnDriftKnowsItsError(t *testing.T) {
	for _, c := range []struct {
		step, at string
		want     float64
	}{
		{"fmax(x + exponential_rng(2) - 1, 0)", "1e100", -0.5},
		{"abs(x + std_normal_rng())", "0", math.Sqrt(2 / math.Pi)},
		{"x + (uniform_rng(0, 1) < 0.001 ? 500 : 0)", "3", 0.5},
		{"poisson_rng(1 + x / 2)", "10", -4},
		{"x + floor(uniform_rng(0, 2.5))", "1e100", 0.8},
		{"x + (49 * bernoulli_rng(0.5)) %/% 49 + floor(x / 49)", "49", 1.5},
		{"x + binomial_rng(3, 0.5) %/% 2 + discrete_range_rng(1, 4) % 3", "2", 1.5},
	} {
		r := must(fluidlim.Drift(t.Context(), own(onHalfLine, c.step), point(c.at), fluidlim.Settings{}))
		checkNear(t, c.step, r.Drift[0], c.want, 5*float64(r.Estimate.StdErr[0]))
		checkNear(t, "the error of "+c.step, r.Estimate.StdErr[0], 0, 3e-3*math.Abs(c.want))
	}
	if r := must(fluidlim.Drift(t.Context(), own(onLine, "cauchy_rng(x - 1, 1)"), point("3"), fluidlim.Settings{})); r.Drift[0].Known() || r.Caveat == "" {
		t.Errorf("a Cauchy step has the mean %v", r.Drift)
	}
}

func TestOwnFlowTimes(t *testing.T) {
	// Each event is an arrival, or a service at one station, with odds 1 : 3 : 2. Inside, the velocity is (−2, 1)/6.
	for _, c := range []struct {
		problem fluidlim.Problem
		from    string
		ending  flow.Ending
		time    float64
	}{
		{example("queue"), "2", flow.Arrives, 6},
		{example("tandem"), "2,0", flow.Arrives, 12},
		{example("tandem"), "0,1", flow.Arrives, 6},
		{own(onQuadrant, "real x_next = fmax(x + normal_rng(y == 0 ? 0 : -1, 1), 0); real y_next = fmax(y - 1, 0);"), "3,1", flow.Face, 1},
		{own(onHalfLine, "abs(normal_rng(x - 2 / sqrt(1 + x), 1))"), "1", flow.Arrives, 1.0 / 3},
	} {
		branches := must(fluidlim.Flow(t.Context(), c.problem, point(c.from), 0, fluidlim.Settings{})).Branches
		if len(branches) != 1 || branches[0].Ending != c.ending {
			t.Fatalf("from %s: %+v, want one branch that ends as %s", c.from, branches, c.ending)
		}
		checkNear(t, "the time from "+c.from, branches[0].Times[len(branches[0].Times)-1], c.time, 1e-4*c.time)
	}
}

func TestOwnChainsRunAtAnyRadius(t *testing.T) {
	simulate := func(p fluidlim.Problem, run fluidlim.Run) fluidlim.Simulation {
		return must(fluidlim.Simulate(t.Context(), p, run, fluidlim.Settings{}))
	}
	final := simulate(example("queue"), fluidlim.Run{From: point("0"), Steps: 300, Chains: 4000}).Final
	checkNear(t, "the queue's mean, ρ/(1 − ρ)", final.Mean[0], 1, 4*float64(final.MeanStdErr[0]))

	// The second station is a stable queue fed at rate 3/8 and served at 4/8, so its mean is 3; the first loses 2/8 a step.
	final = simulate(example("tandem", "service", "3,4"), fluidlim.Run{From: point("1e100,0"), Steps: 2000, Chains: 500}).Final
	checkNear(t, "the fall of the far station", final.Displacement[0], -500, 4*float64(final.DisplacementStdErr[0]))
	checkNear(t, "the mean of the near one", final.Mean[1], 3, 4*float64(final.MeanStdErr[1]))

	// Two far queues that keep level share their net loss of 0.4 a step; the first gains on the second at 0.5 until they meet.
	final = simulate(own(asVector, shorterQueue), fluidlim.Run{From: point("1e30,1000000000000000000000000000100"), Steps: 1000, Chains: 200}).Final
	checkNear(t, "the fall of the first", final.Displacement[0], -150, 1+4*float64(final.DisplacementStdErr[0]))
	checkNear(t, "the fall of the second", final.Displacement[1], -250, 1+4*float64(final.DisplacementStdErr[1]))

	// A far coordinate that is reset lands on its face exactly, and is then 1 for good.
	reset := own(onHalfLine, "x == 0 || x == 1 ? 1 : bernoulli_rng(0.1) ? 0 : x + 0.3")
	checkNear(t, "the end after a reset", simulate(reset, fluidlim.Run{From: point("1e100"), Steps: 400, Chains: 16}).Final.Mean[0], 1, 0)

	// A chain that leaps far out and then walks gets an anchor: only the steps before its next review are lost.
	leap := own(onLine, "x == 0 ? 1e30 : x + bernoulli_rng(1)")
	if final = simulate(leap, fluidlim.Run{From: point("0"), Steps: 100, Chains: 1}).Final; final.Arithmetic != "anchored" {
		t.Errorf("after a leap the arithmetic is %s", final.Arithmetic)
	}

	// The stationary law of x/2 + z has variance 4/3.
	final = simulate(own(onLine, "normal_rng(x / 2, 1)"), fluidlim.Run{Radius: 1e100, Steps: 400, Chains: 2000}).Final
	checkNear(t, "E|x| of an autoregression", final.MeanNorm, math.Sqrt(4.0/3*2/math.Pi), 4*float64(final.MeanNormStdErr))

	rescaled := simulate(example("queue"), fluidlim.Run{From: point("1"), Radius: 1e4, Time: 1.5})
	checkNear(t, "the rescaled queue", rescaled.Final.Mean[0], 0.5, 4*float64(rescaled.Final.MeanStdErr[0]))
	checkNear(t, "its gap", rescaled.Gap, 0, 0.03)
	if r := simulate(example("tandem"), fluidlim.Run{From: point("1,1"), Radius: 1e4, Time: 8}); !(r.Gap < 0.05) {
		t.Errorf("along a face the gap is %v", r.Gap)
	}
}

func TestOwnChainsGiveTheSameBits(t *testing.T) {
	p := own("real<lower=0> x; real<upper=2> y;", "real x_next = fmax(x + student_t_rng(3, -0.1, 1), 0); real y_next = fmin(y / 2 + logistic_rng(0, 1), 2);")
	for _, radius := range []float64{5, 1e40} {
		run := fluidlim.Run{Radius: radius, Steps: 150, Chains: 21}
		want := must(fluidlim.Simulate(t.Context(), p, run, fluidlim.Settings{Threads: 1}))
		for _, kernels := range chain.KernelSets() {
			if got := must(fluidlim.Simulate(t.Context(), p, run, fluidlim.Settings{Threads: 3, Kernels: kernels})); !reflect.DeepEqual(got.Final, want.Final) {
				t.Errorf("%s gives %+v, want %+v", kernels, got.Final, want.Final)
			}
		}
	}
}

func TestOwnChainsRefuse(t *testing.T) {
	check := func(want string, err error) {
		t.Helper()
		if !errors.Is(err, fluidlim.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
	for _, c := range [][4]string{
		{onHalfLine, "x - bernoulli_rng(0.5)", "0", "from (0): after it, x is -1, below its lower bound of 0"},
		{"real<upper=1> x;", "x + bernoulli_rng(0.5)", "1", "x is 2, above its upper bound of 1"},
		{onHalfLine, "x + bernoulli_rng(0.5)", "-1", "x is -1, below its lower bound of 0"},
		{onLine, "sqrt(x) + std_normal_rng()", "-4", "from (-4): after it, x is NaN"},
		{onLine, "normal_rng(0, x)", "-1e50", "from (-1e+50): the program rejects it"},
		{onLine, "x + bernoulli_rng(x)", "2", "the program rejects it"},
		{onLine, "uniform_rng(0, x)", "-2", "the program rejects it"},
		{onLine, `real x_next = x + bernoulli_rng(0.5); if (x_next > 3) reject("too far");`, "3", "from (3): the program rejects it"},
	} {
		p := own(c[0], c[1])
		_, err := fluidlim.Drift(t.Context(), p, point(c[2]), fluidlim.Settings{})
		check(c[3], err)
		_, err = fluidlim.Simulate(t.Context(), p, fluidlim.Run{From: point(c[2]), Steps: 1}, fluidlim.Settings{})
		check(c[3], err)
	}
	_, err := fluidlim.Analyze(t.Context(), own(onHalfLine, "x + 2 * bernoulli_rng(0.3) - 1"), fluidlim.Settings{})
	check("below its lower bound", err)
	_, err = fluidlim.Simulate(t.Context(), own(onLine, "normal_rng(10 * x, 1)"), fluidlim.Run{Steps: 400}, fluidlim.Settings{})
	check("ran past the limit", err)
	_, err = fluidlim.Flow(t.Context(), example("tandem"), point("1,-1"), 0, fluidlim.Settings{})
	check("bounds of the state", err)
	_, err = fluidlim.LogDensity(t.Context(), example("queue").Model, point("1"))
	check("no log density", err)
	for _, s := range []sampler.Settings{{Name: "rwm"}, {Scale: []float64{1}}, {AutoScale: true}} {
		_, err = fluidlim.Analyze(t.Context(), under(s, example("queue")), fluidlim.Settings{})
		check("do not go with it", err)
	}

	for want, program := range map[string]model.Stan{
		"line 1, column 29: normal_rng is not supported in transformed data": {Source: "transformed data { real m = normal_rng(0, 1); }\n" + ownProgram(onLine, "x + m").Source},
		"only the generated quantities":                                      {Source: "parameters { real x; } model { x ~ normal(std_normal_rng(), 1); }"},
		"floor is supported for data only":                                   {Source: "parameters { real x; } model { target += -abs(floor(x)); }"},
		"cannot depend on the state":                                         ownProgram("real x; real<lower=x> y;", "real x_next = x; real y_next = y;"),
		"normal_rng's argument sigma is 0":                                   ownProgram(onLine, "normal_rng(x, 0)"),
		"leave nothing to draw":                                              ownProgram(onLine, "x + uniform_rng(1, 1)"),
		"must be a simplex":                                                  ownProgram(onLine, "x + categorical_rng([0.5, 0.6]')"),
		"takes 2":                                                            ownProgram(onLine, "normal_rng(x)"),
		"the limit of 100000":                                                ownProgram(onLine, "sum(normal_rng(rep_vector(x, 100001), 1))"),
	} {
		_, err := program.Compile()
		check(want, err)
	}
}
