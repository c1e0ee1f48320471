package law

import (
	"math"
	"slices"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/scalar"
)

func near(got, want, tolerance float64) bool {
	return got == want || math.Abs(got-want) <= tolerance*(1+math.Abs(want)) && !math.IsInf(want, 0)
}

// In these calls an int is data, whatever the argument's type.
func TestEdges(t *testing.T) {
	never := math.Inf(-1)
	for text, want := range map[string][]float64{
		"poisson_lpmf 0 0": {0}, "poisson_lpmf 0 0.": {0, -1}, "poisson_lpmf 2 0": {never}, "poisson_lcdf 2 0": {0},
		"poisson_lcdf -1 2.": {never, 0}, "poisson_lccdf -1 2.": {0, 0},
		"binomial_lpmf 0 5 0": {0}, "binomial_lpmf 5 5 1": {0}, "binomial_lpmf 0 5 0.": {0, -5}, "binomial_lpmf 5 5 1.": {0, 5},
		"binomial_lpmf 0 0 .3": {0, 0}, "binomial_lpmf 6 5 .3": {never}, "binomial_lpmf 1 5 0": {never},
		"binomial_lcdf 5 5 .3": {0, 0}, "binomial_lccdf -1 5 .3": {0, 0}, "binomial_lcdf 2 5 0": {0}, "binomial_lcdf 2 5 1": {never},
		"bernoulli_lpmf 0 0.": {0, -1}, "bernoulli_lpmf 1 1.": {0, 1}, "bernoulli_lccdf -1 .3": {0, 0},
		"beta_binomial_lpmf 6 5 2. 3.": {never}, "beta_binomial_lpmf -1 5 2. 3.": {never}, "beta_binomial_lpmf 0 0 2. 3.": {0, 0, 0},
		"hypergeometric_lpmf 4 5 3 9": {never}, "hypergeometric_lpmf 0 5 3 4": {never}, "hypergeometric_lpmf 6 5 9 9": {never},
		"discrete_range_lpmf 7 1 6": {never}, "discrete_range_lcdf 6 1 6": {0}, "discrete_range_lccdf 0 1 6": {0},
		"neg_binomial_2_lccdf -1 2. 3.": {0, 0, 0}, "yule_simon_lccdf 0 2.": {0, 0},
		"exponential_lpdf 0 2.": {math.Ln2, 0.5}, "exponential_lccdf 0 2.": {0, 0}, "exponential_lcdf 0 2.": {never, 0},
		"gamma_lpdf 0 1 2.": {math.Ln2, 0.5}, "gamma_lpdf 0 1. 2": {math.Ln2}, "gamma_lpdf 0 2. 2.": {never}, "gamma_lccdf 0 2. 3.": {0, 0, 0},
		"weibull_lpdf 0 1 2.": {-math.Ln2, -0.5}, "weibull_lccdf 0 2. 3.": {0, 0, 0}, "frechet_lccdf 0 2. 3.": {0, 0, 0},
		"lognormal_lpdf 0 1. 2.": {never}, "lognormal_lccdf 0 1. 2.": {0, 0, 0}, "inv_gamma_lpdf 0 1. 2.": {never}, "inv_gamma_lccdf 0 1. 2.": {0, 0, 0},
		"beta_lpdf 0 1 2.": {math.Ln2, 0.5}, "beta_lpdf 1 2. 1": {math.Ln2, 0.5}, "beta_lcdf 1 2. 3.": {0, 0, 0}, "beta_lccdf 0 2. 3.": {0, 0, 0},
		"uniform_lpdf 2 0 2.": {-math.Ln2, -0.5}, "uniform_lpdf 3 0 2.": {never}, "uniform_lpdf -1. 0 2": {never}, "uniform_lpdf 2 2 2": {never},
		"uniform_lcdf 3 0 2.": {0, 0}, "pareto_lpdf 1 2. 3.": {never}, "pareto_lpdf 1 1 2.": {math.Ln2, 0.5}, "pareto_lccdf 1 1 2.": {0, 0},
		"pareto_type_2_lpdf 1 1 1 2.": {math.Ln2, 0.5}, "pareto_type_2_lpdf 0 1. 1 2.": {never},
		"student_t_lccdf 0 3. 0 2.": {-math.Ln2, 0, 0}, "von_mises_lpdf 0 0 0.": {-math.Log(2 * math.Pi), 1},
		"normal_lcdf inf 0. 2.": {0, 0, 0}, "normal_lcdf -inf 0 2": {never}, "student_t_lcdf inf 3 0 2": {0}, "cauchy_lccdf -inf 0 2": {0},
		"gamma_lcdf inf 3 2": {0}, "lognormal_lccdf inf 0 2": {never}, "poisson_log_lpmf 0 -inf": {0},
	} {
		c := parseCall(text)
		got := c.onKernels()
		for i, x := range got {
			if i < len(want) && !near(x, want[i], 1e-13) || want[0] != never && x-x != 0 {
				t.Errorf("%s: %v, want %v", text, got, want)
			}
		}
		if got := c.onData()[0]; !near(got, want[0], 1e-13) {
			t.Errorf("%s: %v on data, want %v", text, got, want[0])
		}
	}
}

// typical returns a value of argument i, in row j.
func typical(d Domain, i, j int) float64 {
	switch d {
	case Probability, OpenProbability:
		return 0.2 + 0.1*float64(i+j%3)
	case Binary:
		return float64(j % 2)
	case Count, Integer, PositiveCount:
		return float64(1 + 4*i + j%3)
	}
	return 0.9 + 0.7*float64(i) + 0.2*float64(j%3)
}

func TestArraysMatchScalars(t *testing.T) {
	const rows = 7
	for _, l := range All() {
		arguments := append([]Argument{{"y", l.Outcome}}, l.Parameters...)
		for _, f := range []form{l.LogDensity, l.LogCDF} {
			for array := 0; f != nil && array < min(2, len(arguments)); array++ {
				g := graph.New()
				column := func(i, from, to int) (values []float64) {
					if i != array {
						from, to = 0, 1
					}
					for j := from; j < to; j++ {
						values = append(values, typical(arguments[i].Domain, i, j))
					}
					return values
				}
				x, inputs := make([]*node, len(arguments)), map[*node][]float64{}
				for i, a := range arguments {
					values := column(i, 0, rows)
					if x[i] = g.Data(values); i > 0 && !a.Domain.IsWhole() {
						x[i] = g.Input(a.Name, len(values))
						inputs[x[i]] = values
					}
				}
				got := run([]*node{f(x[0], x[1:])}, func(n *node) []float64 { return inputs[n] })
				for _, j := range []int{1, rows - 2} {
					for i := range x {
						x[i] = g.Data(column(i, j, j+1))
					}
					if want := scalar.Values(f(x[0], x[1:]))[0]; len(got) != rows || !near(got[j], want, 1e-13) {
						t.Errorf("%s over %s: %v, want %v in row %d", l.Name, arguments[array].Name, got, want, j)
					}
				}
			}
		}
	}
}

func TestConstantsLeaveASmallGraph(t *testing.T) {
	for _, text := range []string{"student_t_lccdf 0 3 0 2.5", "student_t_lccdf 1 3 0 2.5", "gamma_lcdf 2 3 .5", "binomial_lpmf 2 5 .5"} {
		g, c := graph.New(), parseCall(text)
		var x []*node
		for _, word := range c.words {
			x = append(x, g.Number(number(word)))
		}
		if c.apply(g, x); g.Size() > 100 {
			t.Errorf("%s builds %d nodes", text, g.Size())
		}
	}
}

func TestEdgeRowsCastNoDoubt(t *testing.T) {
	for _, text := range []string{"gamma 2 3", "weibull 2 3", "lognormal 1 2", "beta 2 3", "binomial 1 .4", "neg_binomial_2 2.5 3", "poisson 2"} {
		l, g, p := lawAt(text)
		p[len(p)-1] = g.Input("x", 1).Logistic()
		y := g.Data([]float64{-1, 0, 1})
		value := graph.ToLogSpace(l.LogCCDF(y, p).Exp().Sum())
		if got := run(doubts(value), func(*node) []float64 { return []float64{0.3} }); !(slices.Max(got) < 1e-9) {
			t.Errorf("%s: the error bound and the doubt are %v", text, got)
		}
	}
}

func doubts(value *node) []*node {
	return []*node{graph.RoundingError(value, true), graph.BranchDoubt(value, func(n *node) *node { return n })}
}

// A step across the seams of a function gives the difference of its values, within a finite bound on the error.
func TestIncrements(t *testing.T) {
	for from, to := range map[string]string{
		"normal_lcdf -9. 0 1": "7. 0 1", "student_t_lpdf 1 3. 0 E2": "1 40. 0 E-1", "student_t_lccdf -2. 3. 0 1": "30. .5 0 1",
		"gamma_lcdf .01 3. 1": "40. .2 1", "gamma_lccdf 900. 800. 1": "1e-5 2. 1", "beta_lcdf .001 2. 30.": ".999 40. .5",
		"neg_binomial_2_lpmf 0 E1 E30": "0 E-2 E31", "skew_normal_lcdf -3. 0 1 2.": ".2 0 1 -.5", "exp_mod_normal_lcdf -3. 0 1 2.": "2. 0 1 .001",
		"von_mises_lpdf 1 0. .01": "1 2. 900.", "von_mises_lcdf 1 -.5 .1": "1 2. 60.", "weibull_lcdf 2 3. E30": "2 1. E-1",
	} {
		start := parseCall(from)
		end := parseCall(start.name + " " + to)
		outputs, point := start.build(), start.point()
		value, g := outputs[0], outputs[0].Graph()
		position := g.Input("x", outputs[1].Len)
		step := end.point()
		for i := range step {
			step[i] -= point[i]
		}
		anchor, stepInput := graph.NewAnchor(value, position), g.Input("step", position.Len)
		_, change := anchor.At(g.Number(0).Repeat(position.Len)).Move(stepInput, value)

		var inputs []*node
		for _, n := range graph.Order(change) {
			if anchor.Source(n) != nil {
				inputs = append(inputs, n)
			}
		}
		values, rest := map[*node][]float64{stepInput: step}, run(graph.Map(inputs, anchor.Source), func(*node) []float64 { return point })
		for _, n := range inputs {
			values[n], rest = rest[:n.Len], rest[n.Len:]
		}
		at := compile(outputs[:1])
		got := run([]*node{change}, func(n *node) []float64 { return values[n] })[0]
		if want := at(end.inputs)[0] - at(start.inputs)[0]; !near(got, want, 1e-9) {
			t.Errorf("%s to %s: changes by %v, want %v", from, to, got, want)
		}
		if got := run(doubts(value), func(*node) []float64 { return point }); !(slices.Max(got) < 1e-9) {
			t.Errorf("%s: the error bound and the doubt are %v", from, got)
		}
	}
}
