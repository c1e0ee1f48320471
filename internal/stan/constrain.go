package stan

import (
	"math"
	"slices"
	"strings"
)

// The transforms as functions. NAME_jacobian adds the log Jacobian to the target, and NAME_constrain does not.
func init() {
	g := group("Transforms")
	add := func(name, signature string, f func(in *interpreter, x []value) value) {
		for suffix, keeps := range map[string]bool{"_constrain": false, "_jacobian": true} {
			g.add(name+suffix, signature, func(in *interpreter, x []value) value {
				before := len(in.target)
				result := f(in, x)
				jacobian := vectorOf(slices.Clone(in.target[before:]))
				if in.target = in.target[:before]; keeps {
					in.increment(jacobian)
				} else if strings.Contains(signature, "any any any") { // it is not finite for bounds that cross, or a negative multiplier
					in.demandAbove(jacobian.cells, math.Inf(-1), "width or multiplier's logarithm")
				}
				return result
			})
		}
	}

	type cellwise = func(in *interpreter, y, a, b cell) cell
	onCells := func(name string, f cellwise) func(*interpreter, []value) value {
		return func(in *interpreter, x []value) value {
			place := in.Place()
			return in.generate(in.commonShape(name, x...).real(), func(i int) cell {
				in.At(place)
				return f(in, x[0].at(i), x[1].at(i), x[len(x)-1].at(i))
			})
		}
	}
	logGap := func(in *interpreter, a, b cell) cell { return in.apply("log", in.Sub(b, a)) }
	unbounded := func(in *interpreter, x, lower, upper cell) cell {
		switch hasLower, hasUpper := areFinite(lower, upper); {
		case hasLower && hasUpper:
			return in.Sub(logGap(in, lower, x), logGap(in, x, upper))
		case hasLower:
			return logGap(in, lower, x)
		case hasUpper:
			return logGap(in, x, upper)
		}
		return x
	}
	for suffix, f := range map[string]cellwise{"": (*interpreter).bounded, "_unconstrain": unbounded} {
		addOne := add
		if suffix != "" {
			addOne = g.add
		}
		addOne("lower_upper_bound"+suffix, "any any any", onCells("a bound", f))
		addOne("lower_bound"+suffix, "any any", onCells("a bound", func(in *interpreter, y, a, _ cell) cell { return f(in, y, a, number(math.Inf(1))) }))
		addOne("upper_bound"+suffix, "any any", onCells("a bound", func(in *interpreter, y, _, b cell) cell { return f(in, y, number(math.Inf(-1)), b) }))
	}
	add("offset_multiplier", "any any any", onCells("an offset", (*interpreter).affine))
	g.add("offset_multiplier_unconstrain", "any any any", onCells("an offset", func(in *interpreter, x, shift, multiplier cell) cell {
		return in.Div(in.Sub(x, shift), multiplier)
	}))

	// A result has more rows and columns than the argument, or else sizes that further arguments give.
	for _, s := range []struct {
		name, structure, signature string
		more                       []int
	}{
		{"ordered", "ordered", "columns", []int{0}},
		{"positive_ordered", "positive_ordered", "columns", []int{0}},
		{"unit_vector", "unit_vector", "columns", []int{0}},
		{"simplex", "simplex", "columns", []int{1}},
		{"sum_to_zero", "sum_to_zero_vector", "columns", []int{1}},
		{"sum_to_zero", "sum_to_zero_matrix", "matrices", []int{1, 1}},
		{"stochastic_column", "column_stochastic_matrix", "matrices", []int{1, 0}},
		{"stochastic_row", "row_stochastic_matrix", "matrices", []int{0, 1}},
		{"corr_matrix", "corr_matrix", "columns real", nil},
		{"cov_matrix", "cov_matrix", "columns real", nil},
		{"cholesky_factor_corr", "cholesky_factor_corr", "columns real", nil},
		{"cholesky_factor_cov", "cholesky_factor_cov", "columns real real", nil},
	} {
		add(s.name, s.signature, func(in *interpreter, x []value) value {
			y, dims := x[0], in.sizes(x[1:])
			if s.more == nil {
				dims = []int{dims[0], dims[len(dims)-1]}
			}
			for axis, more := range s.more {
				dims = append(dims, y.dims[y.arrayRank()+axis]+more)
			}
			result, free := in.allocate(shape{kind: structures[s.structure].kind, dims: slices.Concat(y.dims[:y.arrayRank()], dims)}), y.elements()
			place := in.Place()
			for i, element := range result.elements() {
				in.At(place)
				in.mustMatch(s.name, len(free[i].cells), in.countFree(s.structure, element))
				in.constrain(s.structure, element, free[i].columnMajor())
			}
			return result
		})
	}
}
