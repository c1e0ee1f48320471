package fluidlim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/internal/law"
	"github.com/fluidlim/fluidlim/model"
)

// oneStep returns each coordinate of many chains, one step from a point.
func oneStep(t *testing.T, p fluidlim.Problem, from string, chains int) [][]float64 {
	ends := make([][]float64, p.Model.Dim())
	run := fluidlim.Run{From: point(from), Steps: 1, Chains: chains, Record: func(_ int, step int64, _ float64, position []float64) error {
		for i := 0; i < len(ends) && step == 1; i++ {
			ends[i] = append(ends[i], position[i])
		}
		return nil
	}}
	must(fluidlim.Simulate(t.Context(), p, run, fluidlim.Settings{}))
	return ends
}

// Each law's draws meet its cdf, or its probabilities, with constant arguments and with ones that depend on the state.
func TestEachDrawHasItsLaw(t *testing.T) {
	const chains = 1500
	for _, l := range law.All() {
		var constants, varying []string
		for i, parameter := range l.Parameters {
			value := []string{"1.5", "2.5", "0.8"}[i]
			switch parameter.Domain {
			case law.Probability, law.OpenProbability:
				value = "0.3"
			case law.Count, law.Integer:
				value = []string{"6", "9", "5"}[i]
			}
			if l.Name == "von_mises" && i == 0 { // its cdf starts at −π, and its draws at μ − π
				value = "0"
			}
			constants, varying = append(constants, value), append(varying, fmt.Sprintf("(x < 5 ? %s : 1)", value))
		}
		ends := oneStep(t, own(onPlane, fmt.Sprintf("real x_next = %[1]s_rng(%s); real y_next = %[1]s_rng(%[3]s);",
			l.Name, strings.Join(constants, ", "), strings.Join(varying, ", "))), "0,0", chains)
		for _, draws := range ends {
			slices.Sort(draws)
			for _, y := range []float64{draws[chains/20], draws[chains/2], draws[chains-chains/20]} {
				suffix, count := "_lcdf", 0.0
				if l.Discrete {
					suffix = "_lpmf"
				}
				for _, draw := range draws {
					if draw == y || draw < y && !l.Discrete {
						count++
					}
				}
				formula := strings.Replace(fmt.Sprintf("x + %s%s(%v | %s)", l.Name, suffix, y, strings.Join(constants, ", ")), " | )", ")", 1)
				logWant, _ := must(model.Formula{LogPDF: formula}.Compile()).LogDensity(point("0"))
				want := math.Exp(logWant)
				checkNear(t, formula, count/chains, want, 4.5*math.Sqrt(want*(1-want)/chains))
			}
		}
	}
}

func TestVectorDrawsHaveTheirMoments(t *testing.T) {
	const chains, sigma = 8000, "[[4, 1.2], [1.2, 1]]"
	for _, c := range []struct {
		draw                       string
		mean, variance, covariance float64 // of the first element, and with the second
	}{
		{"multi_normal_rng(x, " + sigma + ")", 1, 4, 1.2},
		{"multi_normal_rng({x, -x}, " + sigma + ")[2]", -1, 4, 1.2},
		{"multi_normal_cholesky_rng(x', [[2, 0], [0.6, 0.8]])", 1, 4, 1.2},
		{"multi_normal_prec_rng(x, inverse(" + sigma + "))", 1, 4, 1.2},
		{"multi_student_t_rng(10, x, " + sigma + ")", 1, 5, 1.5},
		{"multi_student_t_cholesky_rng(10, x, [[2, 0], [0.6, 0.8]])", 1, 5, 1.5},
		{"to_vector(normal_rng(x, {2, 3}))", 1, 4, 0},
		{"dirichlet_rng([x[1], 3, 4]')[1:2]", 0.125, 7.0 / 576, -3.0 / 576},
		{"to_vector(multinomial_rng([0.2, 0.3, 0.5]', 10)[1:2])", 2, 1.6, -0.6},
		{"to_vector(multinomial_logit_rng(log([x[2], 3, 5]'), 10)[1:2])", 2, 1.6, -0.6},
		{"to_vector(dirichlet_multinomial_rng(x, 3))", 1, 1, -1},
		{"rep_vector(categorical_rng([0.5, 0, 0.5]'), 2)", 2, 1, 1},
		{"rep_vector(categorical_logit_rng(log([x[1], 3]')), 2)", 1.75, 0.1875, 0.1875},
		{"rep_vector(ordered_logistic_rng(x[1], [1 + log(3)]'), 2)", 1.25, 0.1875, 0.1875},
		{"rep_vector(ordered_probit_rng(x[1], [1, 50]'), 2)", 1.5, 0.25, 0.25},
		{"twice_rng(x)", 1, 2, 1},
	} {
		program := ownProgram(asVector, "vector[2] x_next = "+c.draw+";")
		program.Source = "functions { vector twice_rng(vector m) { return to_vector(normal_rng(m + std_normal_rng(), 1)); } }" + program.Source
		p := fluidlim.Problem{Model: must(program.Compile())}
		ends := oneStep(t, p, "1,2", chains)
		mean, stdDev := stat.MeanStdDev(ends[0], nil)
		checkNear(t, "the mean of "+c.draw, mean, c.mean, 4*stdDev/math.Sqrt(chains))
		for i, want := range []float64{c.variance, c.covariance} {
			products, other := make([]float64, chains), stat.Mean(ends[i], nil)
			for k := range products {
				products[k] = (ends[0][k] - c.mean) * (ends[i][k] - other)
			}
			got, spread := stat.MeanStdDev(products, nil)
			checkNear(t, "a second moment of "+c.draw, got, want, 4*spread/math.Sqrt(chains)+16*c.variance/chains)
		}
		r := must(fluidlim.Drift(t.Context(), p, point("1,2"), fluidlim.Settings{}))
		checkNear(t, "the drift of "+c.draw, r.Drift[0], c.mean-1, 5*float64(r.Estimate.StdErr[0]))
	}
}
