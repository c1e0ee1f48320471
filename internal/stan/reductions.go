package stan

import (
	"cmp"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/trace"
)

func init() {
	g := group("Reductions")
	reduce := func(name string, f func(in *interpreter, cells []cell) cell) {
		g.add(name, "container", func(in *interpreter, x []value) value {
			v := in.scalar(f(in, x[0].cells))
			v.integer = x[0].integer && keepsIntegers[name]
			return v
		})
	}
	reduce("sum", func(in *interpreter, cells []cell) cell { return in.Sum(cells) })
	reduce("prod", (*interpreter).multiplyAll)
	reduce("mean", (*interpreter).mean)
	reduce("variance", (*interpreter).variance)
	reduce("sd", func(in *interpreter, cells []cell) cell { return in.apply("sqrt", in.variance(cells)) })
	reduce("dot_self", func(in *interpreter, cells []cell) cell { return in.Dot(cells, cells) })
	reduce("norm1", func(in *interpreter, cells []cell) cell { return in.Sum(in.each("abs", cells)) })
	reduce("norm2", func(in *interpreter, cells []cell) cell { return in.apply("sqrt", in.Dot(cells, cells)) })
	reduce("log_sum_exp", (*interpreter).logSumExp)
	for name, neutral := range map[string]float64{"min": math.Inf(1), "max": math.Inf(-1)} {
		reduce(name, func(in *interpreter, cells []cell) cell { return in.fold("f"+name, cells, neutral) })
		g.add(name, "real real", func(in *interpreter, x []value) value { return in.applyToEach(builtin("f"+name, 2), name, x...) })
	}

	pair := func(name string, f func(in *interpreter, x, y []cell) cell) {
		g.add(name, "reals reals", func(in *interpreter, x []value) value {
			in.mustMatch(name, len(x[0].cells), len(x[1].cells))
			return in.scalar(f(in, x[0].cells, x[1].cells))
		})
	}
	pair("dot_product", func(in *interpreter, x, y []cell) cell { return in.Dot(x, y) })
	pair("squared_distance", (*interpreter).squaredDistance)
	pair("distance", func(in *interpreter, x, y []cell) cell { return in.apply("sqrt", in.squaredDistance(x, y)) })
	g.add("log_mix", "list list", logMix)
	g.add("log_mix", "list vectors", logMix)
	g.add("quantile", "list reals", quantile)

	g = group("Functions of a whole vector")
	along := func(name string, f func(in *interpreter, cells []cell) []cell) {
		g.add(name, "list", func(in *interpreter, x []value) value { return value{shape: x[0].shape, cells: f(in, x[0].cells)} })
	}
	along("cumulative_sum", func(in *interpreter, cells []cell) []cell { return in.CumulativeSum(cells) })
	along("log_softmax", (*interpreter).logSoftmax)
	along("softmax", func(in *interpreter, cells []cell) []cell {
		probabilities := in.each("exp", in.logSoftmax(cells))
		in.grant("simplex", vectorOf(probabilities))
		return probabilities
	})
	along("sort_asc", (*interpreter).sorted)
	along("sort_desc", func(in *interpreter, cells []cell) []cell {
		sorted := in.sorted(cells)
		slices.Reverse(sorted)
		return sorted
	})
	for name, sign := range map[string]int{"sort_indices_asc": 1, "sort_indices_desc": -1} {
		g.add(name, "list", func(in *interpreter, x []value) value {
			numbers, order := in.numbers(name, x[0].cells), graph.Span(1, len(x[0].cells)+1)
			slices.SortStableFunc(order, func(i, j int) int { return sign * cmp.Compare(numbers[i-1], numbers[j-1]) })
			return integersOf(order)
		})
	}
	g.add("rank", "list real", func(in *interpreter, x []value) value {
		pivot := x[0].cells[in.within(in.whole(x[1].cells[0], "the index"), len(x[0].cells))]
		return in.integer(in.Sum(in.compareEach(x[0].cells, "<", pivot)))
	})
}

// mustMatch fails unless two sizes agree.
func (in *interpreter) mustMatch(what string, a, b int) {
	if a != b {
		in.fail("%s needs sizes that agree, not %d and %d", what, a, b)
	}
}

// numbers returns the values of cells that must be data.
func (in *interpreter) numbers(name string, cells []cell) []float64 {
	numbers := make([]float64, len(cells))
	for i, x := range cells {
		var known bool
		if numbers[i], known = in.Known(x); !known {
			in.fail("%s is supported for data only, and here it depends on a parameter or a draw", name)
		}
	}
	return numbers
}

func (in *interpreter) fold(name string, cells []cell, neutral float64) cell {
	if len(cells) == 0 {
		return number(neutral)
	}
	f := builtin(name, 2)
	return trace.Fold(cells, func(a, b cell) cell { return in.Apply(f, a, b) })
}

func (in *interpreter) multiplyAll(cells []cell) cell {
	if len(cells) == 0 {
		return one
	}
	return trace.Fold(cells, in.Mul)
}

func (in *interpreter) logSumExp(cells []cell) cell {
	if slices.Contains(cells, zeroDensity) {
		cells = slices.DeleteFunc(slices.Clone(cells), func(x cell) bool { return x == zeroDensity })
	}
	return in.fold("log_sum_exp", cells, math.Inf(-1))
}

// shifted subtracts x from each cell, as a new stage.
func (in *interpreter) shifted(cells []cell, x cell) []cell {
	in.Next()
	negated := in.Neg(x)
	return mapped(len(cells), func(i int) cell { return in.Add(cells[i], negated) })
}

func (in *interpreter) logSoftmax(cells []cell) []cell { return in.shifted(cells, in.logSumExp(cells)) }

func (in *interpreter) mean(cells []cell) cell {
	if len(cells) == 0 {
		in.fail("an empty container has no mean")
	}
	return in.Div(in.Sum(cells), number(len(cells)))
}

func (in *interpreter) variance(cells []cell) cell {
	centred := in.shifted(cells, in.mean(cells))
	return in.Div(in.Dot(centred, centred), number(max(len(cells)-1, 1)))
}

func (in *interpreter) differences(x, y []cell) []cell {
	return mapped(len(x), func(i int) cell { return in.Sub(x[i], y[i]) })
}

func (in *interpreter) squaredDistance(x, y []cell) cell {
	gaps := in.differences(x, y)
	return in.Dot(gaps, gaps)
}

// logMix is Σ log Σₖ θₖ·exp(λₖ), over each λ.
func logMix(in *interpreter, x []value) value {
	logWeights, rows := in.each("log", x[0].cells), []value{x[1]}
	if !x[1].isList() {
		rows = x[1].elements()
	}
	terms := mapped(len(rows), func(n int) cell {
		in.mustMatch("log_mix", len(logWeights), len(rows[n].cells))
		return in.logSumExp(mapped(len(logWeights), func(k int) cell { return in.plus(logWeights[k], rows[n].cells[k]) }))
	})
	in.Next()
	return in.scalar(in.Sum(terms))
}

// sorted uses Batcher's merge exchange on cells that are not all known.
func (in *interpreter) sorted(cells []cell) []cell {
	cells = slices.Clone(cells)
	if in.AllKnown(cells) {
		slices.SortFunc(cells, func(a, b cell) int {
			x, _ := in.Known(a)
			y, _ := in.Known(b)
			return cmp.Compare(x, y)
		})
		return cells
	}
	for run := 1; run < len(cells); run *= 2 {
		for gap := run; gap > 0; gap /= 2 {
			in.spend(len(cells))
			for start := gap % run; start+gap < len(cells); start += 2 * gap {
				for i := start; i < min(start+gap, len(cells)-gap); i++ {
					if a, b := cells[i], cells[i+gap]; i/(2*run) == (i+gap)/(2*run) {
						cells[i], cells[i+gap] = in.apply("fmin", a, b), in.apply("fmax", a, b)
					}
				}
			}
		}
	}
	return cells
}

// quantile interpolates between order statistics, as R's default does.
func quantile(in *interpreter, x []value) value {
	sorted, levels := in.sorted(x[0].cells), in.numbers("the level of a quantile", x[1].cells)
	return in.generate(x[1].real(), func(i int) cell {
		if len(sorted) == 0 || !(0 <= levels[i] && levels[i] <= 1) {
			in.fail("quantile needs some numbers, and levels from 0 to 1")
		}
		below, fraction := math.Modf(levels[i] * float64(len(sorted)-1))
		low, high := sorted[int(below)], sorted[min(int(below)+1, len(sorted)-1)]
		return in.Add(low, in.Mul(number(fraction), in.Sub(high, low)))
	})
}
