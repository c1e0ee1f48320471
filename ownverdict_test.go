package fluidlim_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

const asVector = "vector[2] x;"

func TestOwnVerdicts(t *testing.T) {
	none := math.NaN()
	tar := func(below, above string) fluidlim.Problem {
		return example("threshold-autoregression", "below", below, "above", above)
	}
	for _, c := range []struct {
		why            string
		problem        fluidlim.Problem
		want           stability.Ergodicity
		beta, exponent float64
	}{
		{"the queue drains at 1/3", example("queue"), stability.Geometric, 0, none},
		{"the queue fills at 1/5", example("queue", "arrival", "3"), stability.NotErgodic, none, none},
		{"a balanced queue is null recurrent", example("queue", "arrival", "2"), stability.NotErgodic, none, none},
		{"Lindley's recursion, at load 0.8", own(onHalfLine, "fmax(x + gamma_rng(2, 2.5) - exponential_rng(1), 0)"), stability.Geometric, 0, none},
		{"the same at load 1.25", own(onHalfLine, "fmax(x + exponential_rng(0.8) - exponential_rng(1), 0)"), stability.NotErgodic, none, none},
		{"a renewal chain with light tails", own(onHalfLine, "x == 0 ? poisson_rng(30) : fmax(x - 1, 0)"), stability.Geometric, 0, none},
		{"an upper bound alone", own("real<upper=5> x;", "fmin(x + normal_rng(0.1, 1), 5)"), stability.Geometric, 0, none},
		{"clipping bounds Cauchy noise", own(onLine, "x - fmax(fmin(x + cauchy_rng(0, 3), 1), -1) / 4"), stability.Geometric, 0, none},
		{"and so does dividing by the size", own(onLine, "real g = cauchy_rng(x, 1); real x_next = x - g / fmax(abs(g), 1);"), stability.Geometric, 0, none},
		{"and so does tanh", own(onLine, "x - tanh(x + cauchy_rng(0, 3))"), stability.Geometric, 0, none},
		{"the median of the noise is 0", own(onLine, "x - (normal_rng(x > 0 ? 1 : -1, 2) > 0 ? 1 : -1)"), stability.Geometric, 0, none},
		{"the sign follows the median, and not the mean", own(onLine, "x - ((x > 0 ? 1 : -1) + (bernoulli_rng(0.25) ? -6 : 2) > 0 ? 1 : -1)"), stability.NotErgodic, none, none},
		{"clipping by norm", own(asVector, "vector[2] g = x + to_vector(normal_rng([0, 0], 1)); vector[2] x_next = x - g / fmax(norm2(g), 1);"), stability.Geometric, 0, none},
		{"faint noise is enough", own(onLine, "normal_rng(0.9 * x, 1e-9)"), stability.Geometric, -1, none},
		{"a queue that is nearly always empty", example("queue", "arrival", "1e-4"), stability.Geometric, 0, none},
		{"both stations fill", example("tandem", "arrival", "4"), stability.NotErgodic, none, none},

		{"Lamperti: (1 − b)/(1 + b)", own(onHalfLine, "abs(x - 1 / (1 + x)^0.25 + std_normal_rng())"), stability.Subgeometric, 0.25, 0.6},
		{"the same on a lattice", own(onHalfLine, "fmax(x + 2 * bernoulli_rng(0.5 - 1 / (9 + x)^0.6) - 1, 0)"), stability.Subgeometric, 0.6, 0.25},
		{"a weak push outward", own(onHalfLine, "abs(x + 1 / (1 + x)^0.5 + std_normal_rng())"), stability.NotErgodic, none, none},
		{"the slower end decides", own(onLine, "x + (x > 0 ? -1 : 1 / sqrt(1 - x)) + std_normal_rng()"), stability.Subgeometric, 0.5, 1.0 / 3},
		{"four moments: p/(1 + β) − 1", own(onHalfLine, "abs(student_t_rng(4, x - 1 / (1 + x)^0.5, 1))"), stability.Subgeometric, 0.5, 4/1.5 - 1},
		{"Bessel: c/σ² − ½", own(onHalfLine, "abs(normal_rng(x - 12 / (1 + x), 2))"), stability.Subgeometric, 1, 2.5},
		{"an inward drift with 2c < σ²", own(onHalfLine, "abs(normal_rng(x - 1.5 / (1 + x), 2))"), stability.NotErgodic, none, none},
		{"x·Δ is still −0.9 at 1e100, but tends to 0", own(onHalfLine, "abs(normal_rng(x - 9 / (1 + x)^1.01, 1))"), stability.NotErgodic, none, none},
		{"Metropolis on exp(−√|x|), whose drift is in the odds", own(onLine, "real y = normal_rng(x, 1); real x_next = bernoulli_rng(exp(fmin(sqrt(abs(x)) - sqrt(abs(y)), 0))) ? y : x;"), stability.Subgeometric, 0.5, 1.0 / 3},
		{"z² outweighs the pull, far below its own last digit", own(onHalfLine, "real z = std_normal_rng(); real x_next = abs(x + z + (2 * z^2 - 1) / sqrt(1 + x));"), stability.NotErgodic, none, none},

		{"the right side contracts, and the left leads there", tar("-2", "0.4"), stability.Geometric, -1, none},
		{"two steps multiply by 0.8", tar("-2", "-0.4"), stability.Geometric, -1, none},
		{"two steps multiply by 1.2", tar("-2", "-0.6"), stability.NotErgodic, none, none},
		{"one side grows", tar("0", "1.1"), stability.NotErgodic, none, none},
		{"ARCH: E log|1.7z| = −0.10", own(onLine, "normal_rng(0, sqrt(1 + 1.7^2 * x^2))"), stability.Geometric, -1, none},
		{"ARCH: E log|2.1z| = 0.11", own(onLine, "normal_rng(0, sqrt(1 + 2.1^2 * x^2))"), stability.NotErgodic, none, none},
		{"contraction beats any polynomial tail", own(onLine, "cauchy_rng(x / 2 + sin(x), 1)"), stability.Geometric, -1, none},
		{"descent on a quartic overshoots", own(onLine, "x - 0.01 * x^3 + std_normal_rng()"), stability.NotErgodic, none, none},
		{"eigenvalues 0.9 and 0.5", own(asVector, "vector[2] x_next = multi_normal_rng([[0.9, 30], [0, 0.5]] * x, identity_matrix(2));"), stability.Geometric, -1, none},
		{"eigenvalues ±1.05i", own(asVector, "vector[2] x_next = multi_normal_rng([[0, 1.05], [-1.05, 0]] * x, identity_matrix(2));"), stability.NotErgodic, none, none},
	} {
		r := must(fluidlim.Analyze(t.Context(), c.problem, fluidlim.Settings{}))
		if r.Ergodicity != c.want || r.Beta.Known() == math.IsNaN(c.beta) || r.Rate.Exponent.Known() == math.IsNaN(c.exponent) {
			t.Errorf("%s: %s with β = %v and %+v, because %q", c.why, r.Ergodicity, r.Beta, r.Rate, r.Reasons)
			continue
		}
		if r.Beta.Known() {
			checkNear(t, c.why+": β", r.Beta, c.beta, 1e-6)
		}
		if r.Rate.Exponent.Known() {
			checkNear(t, c.why+": the exponent", r.Rate.Exponent, c.exponent, 0.002*c.exponent)
		}
	}
}

// In each of these, the mean step on a generic far ray suggests a verdict that is wrong, or is not all that matters.
func TestOwnTrapsAreInconclusive(t *testing.T) {
	const inward = "vector[2] x_next = x - x / fmax(norm2(x), 1) + to_vector(normal_rng([0, 0], 1)); "
	for _, c := range []struct{ truth, state, step, reason string }{
		{"polynomial", onHalfLine, "fmax(student_t_rng(1000, x - 1, 1), 0)", "light tails"},
		{"subgeometric", onHalfLine, "fmax(x - 2 + 1e-6 * lognormal_rng(0, 1) + std_normal_rng(), 0)", "light tails"},
		{"subgeometric", onHalfLine, "fmax(x - 2 + weibull_rng(0.97, 1), 0)", "light tails"},
		{"subgeometric", onHalfLine, "fmax(x - 2 + exponential_rng(1) * exponential_rng(1), 0)", "light tails"},
		{"no mean", onHalfLine, "fmax(x - 100 + exponential_rng(uniform_rng(0, 1)), 0)", "no moment"},
		{"no mean", onHalfLine, "fmax(cauchy_rng(x - 1, 1), 0)", "moments only below p = 1"},
		{"the rare jump outweighs the drift", onHalfLine, "uniform_rng(0, 1) < 1e-9 ? x + 2e9 : fmax(x - 1, 0)", "too small to follow"},
		{"the same, with no condition", onHalfLine, "fmax(x - 1 + 2e9 * exp(-1e9 * uniform_rng(0, 1)), 0)", "too small to follow"},
		{"a mean of 21, most of it unseen", onHalfLine, "fmax(x + 19 - pareto_rng(1, 1.05), 0)", "too small to follow"},
		{"a jump that is rarer further out, and longer", onHalfLine, "uniform_rng(0, 1) < 1 / (1 + x) ? 9 * x : fmax(x - 1, 0)", "steps grow"},
		{"null recurrent", onHalfLine, "fmax(x + exponential_rng(1) - 1, 0)", "too small to follow"},
		{"null recurrent", onHalfLine, "fmax(x + (bernoulli_rng(1.0 / 3) ? 2 : -1), 0)", "rounding of the program's constants"},
		{"subgeometric: far out it refuses one move in 1e50", onLine, "real y = normal_rng(x, 1); real x_next = log(uniform_rng(0, 1)) < sqrt(abs(x)) - sqrt(abs(y)) ? y : x;", "too small to follow"},
		{"a renewal chain with no mean", onHalfLine, "x == 0 ? pareto_rng(1, 0.5) : fmax(x - 1, 0)", "heavier tails"},
		{"critical", onHalfLine, "abs(normal_rng(x - 0.5 / (1 + x), 1))", "β ≥ 1"},
		{"no return in finite mean time", onHalfLine, "abs(x - 2 + exp(1 / x) * bernoulli_rng(0.5) + std_normal_rng())", "near the origin"},
		{"it is caught in each trough", onLine, "x + 0.1 + sin(x) + uniform_rng(-0.1, 0.1)", "takes its sine"},
		{"odd states climb", onHalfLine, "x > 2 * floor(x / 2) ? x + 2 * bernoulli_rng(0.5) : fmax(x - 2, 0)", "rounds the state"},
		{"it has no stationary density to near", onLine, "x / 2", "draws nothing"},
		{"it nears 0 and never gets there", onHalfLine, "x * lognormal_rng(-0.1, 1)", "closes in"},
		{"the same, from both sides", onLine, "x * std_normal_rng()", "closes in"},
		{"the same, slowly", onHalfLine, "x * lognormal_rng(-0.002, 0.01)", "closes in"},
		{"the population dies out", onHalfLine, "0.8 * x / (1 + x) * lognormal_rng(0, 0.3)", "closes in"},
		{"b nears 2", "real a; real b;", "real a_next = normal_rng(a / 2, 1); real b_next = b / 2 + 1;", "b then closes in"},
		{"geometric, by the rare reset", onLine, "normal_rng(bernoulli_rng(1e-9) ? 0 : 2 * x, 1)", "all the way home"},
		{"a unit root", asVector, "vector[2] x_next = multi_normal_rng([[1, 0], [0, 0.5]] * x, identity_matrix(2));", "too near 1"},
		{"geometric, after a long rise", asVector, "vector[2] x_next = multi_normal_rng([[0.9999, 1e3], [0, 0.9999]] * x, identity_matrix(2));", "too near 1"},
		{"subgeometric", onLine, "x * (1 - 1 / log(9 + x^2)^2) + std_normal_rng()", "changes too much"},
		{"it runs out along a strip", asVector, inward + "if (abs(x[2]) < 9) { x_next[1] += 5; x_next[2] = 0; }", "strip"},
		{"the same, with no condition", asVector, inward + "x_next[1] += 50 * exp(-x[2]^2 / 400);", "strip"},
		{"the mean over y decides", "real x; real<lower=0, upper=1> y;", "real x_next = x - (x > 0 ? 1 : -1) * (y - 0.3); real y_next = beta_rng(1, 9);", "bounded on both sides"},
	} {
		r := must(fluidlim.Analyze(t.Context(), own(c.state, c.step), fluidlim.Settings{}))
		if r.Ergodicity != stability.Inconclusive || !strings.Contains(strings.Join(r.Reasons, "; "), c.reason) {
			t.Errorf("%s (%s): %s, because %q", c.step, c.truth, r.Ergodicity, r.Reasons)
		}
	}
}

func stepFunction(step func(x, normal, uniform float64) float64) fluidlim.Problem {
	return fluidlim.Problem{Model: must(model.StepFunction{
		Parameters: []string{"x"}, Lower: []float64{0}, Normals: 1, Uniforms: 1,
		Step: func(next, x, normal, uniform []float64) { next[0] = step(x[0], normal[0], uniform[0]) },
	}.Compile())}
}

func TestAStepFunctionIsTrustedAsFarAsFloat64(t *testing.T) {
	walk := stepFunction(func(x, z, _ float64) float64 { return math.Abs(x - 0.5 + z) })
	r := must(fluidlim.Analyze(t.Context(), walk, fluidlim.Settings{}))
	if r.Ergodicity != stability.Geometric || r.Measured.Radius > 1e11 || r.TrustedRadius != 1e9 {
		t.Errorf("%s to radius %g and trusted to %g, because %q", r.Ergodicity, r.Measured.Radius, r.TrustedRadius, r.Reasons)
	}
	for _, c := range []struct {
		problem fluidlim.Problem
		want    stability.Ergodicity
	}{
		{stepFunction(func(x, z, _ float64) float64 { return math.Abs(x + 0.5 + z) }), stability.NotErgodic},
		{stepFunction(func(x, z, _ float64) float64 { return math.Abs(0.5*x + z) }), stability.Geometric},
		{stepFunction(func(x, z, _ float64) float64 { return math.Abs(x + z) }), stability.Inconclusive},
		{stepFunction(func(x, _, u float64) float64 { return max(x-3+math.Pow(u, -0.2), 0) }), stability.Inconclusive},
	} {
		if r := must(fluidlim.Analyze(t.Context(), c.problem, fluidlim.Settings{})); r.Ergodicity != c.want {
			t.Errorf("%s, want %s, because %q", r.Ergodicity, c.want, r.Reasons)
		}
	}

	_, far := fluidlim.Drift(t.Context(), walk, point("1e20"), fluidlim.Settings{})
	_, farRun := fluidlim.Simulate(t.Context(), walk, fluidlim.Run{Radius: 1e20, Steps: 1}, fluidlim.Settings{})
	_, outside := fluidlim.Analyze(t.Context(), stepFunction(func(x, z, _ float64) float64 { return x - 1 + z }), fluidlim.Settings{})
	_, undeclared := model.StepFunction{Parameters: []string{"x"}, Lower: []float64{0, 0}, Step: func(_, _, _, _ []float64) {}}.Compile()
	for _, err := range []error{far, farRun, outside, undeclared} {
		if !errors.Is(err, fluidlim.ErrInput) {
			t.Errorf("the error is %v", err)
		}
	}
	if _, err := fluidlim.Analyze(t.Context(), stepFunction(func(_, _, _ float64) float64 { panic("oops") }), fluidlim.Settings{}); err == nil || !strings.Contains(err.Error(), "oops") {
		t.Errorf("after a panic the error is %v", err)
	}
}

// The waiting time of each customer in turn, where a service takes 0.8 and arrivals come at rate 1.
func Example_stepFunction() {
	queue, err := model.StepFunction{
		Parameters: []string{"wait"},
		Lower:      []float64{0},
		Uniforms:   1,
		Step: func(next, x, _, uniform []float64) {
			next[0] = max(x[0]+0.8+math.Log(uniform[0]), 0)
		},
	}.Compile()
	if err != nil {
		log.Fatal(err)
	}
	result, err := fluidlim.Analyze(context.Background(), fluidlim.Problem{Model: queue}, fluidlim.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: half the wait is worked off in %.1f·r customers, as seen to radius %g\n", result.Ergodicity, result.Fluid.Time, result.Measured.Radius)
	// Output: geometric: half the wait is worked off in 2.5·r customers, as seen to radius 1e+09
}
