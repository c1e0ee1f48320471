package stan

import (
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/law"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/trace"
)

func init() {
	g := group("Multivariate distributions")
	for suffix, logsOf := range map[string]func(in *interpreter, v value) []cell{
		"_lpmf": func(in *interpreter, v value) []cell {
			in.demand("simplex", v, argument("vector of probabilities"))
			return in.each("log", v.cells)
		},
		"_logit_lpmf": func(in *interpreter, v value) []cell { return in.logSoftmax(v.cells) },
	} {
		g.addDensity("categorical"+suffix, "reals vector", func(in *interpreter, x []value) []cell {
			logs := logsOf(in, x[1])
			return mapped(len(x[0].cells), func(n int) cell { return logs[in.category(x[0], n, len(logs))] })
		})
		g.addDensity("multinomial"+suffix, "list vector", func(in *interpreter, x []value) []cell {
			logs := logsOf(in, x[1])
			return []cell{in.logArrangements(x[0], len(logs)), in.SparseDot(x[0].cells, logs)}
		})
	}
	g.addDensity("dirichlet_multinomial_lpmf", "list vector", func(in *interpreter, x []value) []cell {
		n, alpha := x[0].cells, x[1].cells
		arrangements := in.logArrangements(x[0], len(alpha))
		in.demandAbove(alpha, 0, "prior counts")
		terms := mapped(len(n), func(k int) cell { return in.Apply(logRising, alpha[k], n[k]) })
		in.Next()
		return append(terms, arrangements, in.Neg(in.Apply(logRising, in.Sum(alpha), in.Sum(n))))
	})
	g.addDensity("ordered_logistic_lpmf", "reals reals vectors", orderedLogistic)
	g.addDensity("ordered_probit_lpmf", "reals reals vectors", orderedProbit)

	g = group("Generalised linear models")
	for name, signature := range map[string]string{
		"normal_id_glm_lpdf": "reals matrix|row reals vector reals", "neg_binomial_2_log_glm_lpmf": "reals matrix|row reals vector reals",
		"bernoulli_logit_glm_lpmf": "reals matrix|row reals vector", "poisson_log_glm_lpmf": "reals matrix|row reals vector",
		"binomial_logit_glm_lpmf": "reals reals matrix|row reals vector",
	} {
		plain := strings.NewReplacer("_id_glm", "", "_glm", "").Replace(name)
		k := slices.Index(strings.Fields(signature), "matrix|row")
		g.add(name, signature, func(in *interpreter, x []value) value {
			linear := in.product(x[k], x[k+2])
			x[k+1].kind = scalarKind // an intercept may be any list
			predictor := in.binary("+", x[k+1], linear)
			in.Next()
			return in.callBuiltin(plain, slices.Concat(x[:k], []value{predictor}, x[k+3:])...)
		})
	}
	g.addDensity("ordered_logistic_glm_lpmf", "reals matrix|row vector vector", func(in *interpreter, x []value) []cell {
		return orderedLogistic(in, []value{x[0], in.product(x[1], x[2]), x[3]})
	})
	g.addDensity("categorical_logit_glm_lpmf", "reals matrix|row vector matrix", categoricalRegression)
}

var logRising = trace.Define(func(x []*node) *node { return scalar.LogRising(x[0], x[1]) }, nil)

// category returns outcome n, counted from 0.
func (in *interpreter) category(outcomes value, n, categories int) int {
	k := in.whole(outcomes.at(n), "the outcome")
	if k < 1 || k > categories {
		in.fail("the outcome%s is %d, outside 1 to %d", subscript(outcomes.dims, n), k, categories)
	}
	return k - 1
}

// logArrangements is the logarithm of the multinomial coefficient.
func (in *interpreter) logArrangements(counts value, categories int) cell {
	in.mustMatch("this distribution", len(counts.cells), categories)
	if !in.admits("the distribution", law.Argument{Name: "outcome", Domain: law.Count}, counts) {
		return notANumber
	}
	logFactorial := func(n cell) cell { return in.apply("lgamma", in.Add(n, one)) }
	return in.Sub(logFactorial(in.Sum(counts.cells)), in.Sum(mapped(categories, func(k int) cell { return logFactorial(counts.cells[k]) })))
}

func categoricalRegression(in *interpreter, x []value) []cell {
	scores, intercepts := in.product(x[1], x[3]).matrix(), x[2].cells
	in.mustMatch("categorical_logit_glm", scores.Columns, len(intercepts))
	length := len(x[0].cells)
	if x[1].is(matrixKind) {
		if length = scores.Rows; !x[0].isScalar() {
			in.mustMatch("categorical_logit_glm", len(x[0].cells), length)
		}
	}
	in.spend(length, len(intercepts), 3)
	place := in.Place()
	return mapped(length, func(n int) cell {
		in.At(place)
		row := mapped(len(intercepts), func(k int) cell { return in.Add(intercepts[k], scores.At(n%scores.Rows, k)) })
		return in.logSoftmax(row)[in.category(x[0], n, len(row))]
	})
}

// ordinal calls term with each outcome's predictor and the cutpoints around it. An end has no cutpoint.
func (in *interpreter) ordinal(x []value, term func(eta cell, below, above *cell) cell) []cell {
	length, cutpoints := in.commonLength("this distribution", x[:2]), x[2].elements()
	if x[2].arrayRank() > 0 {
		if !allScalar(x[:2]) {
			in.mustMatch("this distribution", length, len(cutpoints))
		}
		length = len(cutpoints)
	}
	for _, c := range cutpoints {
		in.demand("ordered", c, argument("cutpoints"))
	}
	in.Next()
	in.spend(length, 8)
	return mapped(length, func(n int) cell {
		c := cutpoints[n%len(cutpoints)].cells
		switch k := in.category(x[0], n, len(c)+1); {
		case len(c) == 0:
			return 0
		case k == 0:
			return term(x[1].at(n), nil, &c[0])
		case k == len(c):
			return term(x[1].at(n), &c[k-1], nil)
		default:
			return term(x[1].at(n), &c[k-1], &c[k])
		}
	})
}

// logWidth is log(1 − e⁻ᵍ). Its series shows log g, which stays finite where g underflows.
var logWidth = trace.Define(func(x []*node) *node {
	g := x[0]
	return g.Plus(-1e-5).Select(scalar.Log1mExp(g.Neg()), g.Log().Add(g.Mul(g.Div(g.Number(24)).Plus(-0.5))))
}, nil)

// Between the cutpoints a and b, σ(η − a) − σ(η − b) = σ(η − a)·σ(b − η)·(1 − e^(a − b)).
func orderedLogistic(in *interpreter, x []value) []cell {
	widths := map[[2]cell]cell{}
	return in.ordinal(x, func(eta cell, below, above *cell) cell {
		var terms []cell
		if below != nil {
			terms = append(terms, in.apply("log_inv_logit", in.Sub(eta, *below)))
		}
		if above != nil {
			terms = append(terms, in.apply("log_inv_logit", in.Sub(*above, eta)))
		}
		if below != nil && above != nil {
			ends := [2]cell{*below, *above}
			if _, known := widths[ends]; !known {
				widths[ends] = in.Apply(logWidth, in.gap(*above, *below))
			}
			terms = append(terms, widths[ends])
		}
		return in.Sum(terms)
	})
}

func orderedProbit(in *interpreter, x []value) []cell {
	lower, upper := lawForms["std_normal_lcdf"].function, lawForms["std_normal_lccdf"].function
	return in.ordinal(x, func(eta cell, below, above *cell) cell {
		switch {
		case below == nil:
			return in.Apply(lower, in.Sub(*above, eta))
		case above == nil:
			return in.Apply(upper, in.Sub(*below, eta))
		}
		a, b := in.Sub(*below, eta), in.Sub(*above, eta)
		return in.Apply(logMass, in.Apply(lower, a), in.Apply(lower, b), in.Apply(upper, a), in.Apply(upper, b))
	})
}
