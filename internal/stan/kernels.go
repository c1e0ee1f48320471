package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/trace"
)

func init() {
	// Each is a function of the distance, the magnitude, the length scale and any period.
	stationary := func(correlation func(r *node, x []*node) *node) *scalar.Function {
		return trace.Define(func(x []*node) *node { return x[1].Square().Mul(correlation(x[0].Div(x[2]), x)) }, nil)
	}
	matern := func(order float64, polynomial func(t *node) *node) *scalar.Function {
		return stationary(func(r *node, _ []*node) *node {
			t := r.Mul(r.Number(order).Sqrt())
			return polynomial(t).Mul(t.Neg().Exp())
		})
	}
	g := group("Gaussian processes")
	for names, kernel := range map[string]*scalar.Function{
		"gp_exp_quad_cov cov_exp_quad": stationary(func(r *node, _ []*node) *node { return r.Square().Times(-0.5).Exp() }),
		"gp_exponential_cov":           matern(1, func(t *node) *node { return t.Number(1) }),
		"gp_matern32_cov":              matern(3, func(t *node) *node { return t.Plus(1) }),
		"gp_matern52_cov":              matern(5, func(t *node) *node { return t.Square().Div(t.Number(3)).Add(t).Plus(1) }),
	} {
		g.add(names, "array real reals", covarianceOf(1, isotropic(kernel)))
		g.add(names, "array array real reals", covarianceOf(2, isotropic(kernel)))
	}
	periodic := isotropic(stationary(func(_ *node, x []*node) *node {
		return graph.Apply(graph.Sin, x[0].Mul(x[0].Graph().Pi()).Div(x[3])).Div(x[2]).Square().Times(-2).Exp()
	}))
	g.add("gp_periodic_cov", "array real real real", covarianceOf(1, periodic))
	g.add("gp_periodic_cov", "array array real real real", covarianceOf(2, periodic))
	linear := func(in *interpreter, a, b []cell, p []value) cell {
		return in.Add(in.Mul(p[0].cells[0], p[0].cells[0]), in.Dot(a, b))
	}
	g.add("gp_dot_prod_cov", "array real", covarianceOf(1, linear))
	g.add("gp_dot_prod_cov", "array array real", covarianceOf(2, linear))

	g = group("Sparse matrices")
	g.add("csr_matrix_times_vector", "real real list list list list", func(in *interpreter, x []value) value {
		dims := in.sizes(x[:2])
		in.mustMatch("csr_matrix_times_vector", dims[1], len(x[5].cells))
		var products []cell
		in.sparseRows(dims, x[2:5], func(weights []cell, columns []int) {
			products = append(products, in.Dot(weights, mapped(len(columns), func(k int) cell { return x[5].cells[columns[k]] })))
		})
		return vectorOf(products)
	})
	g.add("csr_to_dense_matrix", "real real list list list", func(in *interpreter, x []value) value {
		dims := in.sizes(x[:2])
		m, row := in.Zeros(dims[0], dims[1]), 0
		in.sparseRows(dims, x[2:5], func(weights []cell, columns []int) {
			for k, j := range columns {
				m.Set(row, j, weights[k])
			}
			row++
		})
		return matrixOf(m)
	})
	for i, name := range []string{"csr_extract_w", "csr_extract_v", "csr_extract_u"} {
		g.add(name, "matrix", func(in *interpreter, x []value) value { return (*compress(in, x).members)[i] })
	}
	g.add("csr_extract", "matrix", compress)
}

type kernel func(in *interpreter, a, b []cell, parameters []value) cell

// isotropic measures distances, in each coordinate's own length scale if there are several.
func isotropic(f *scalar.Function) kernel {
	return func(in *interpreter, a, b []cell, parameters []value) cell {
		args := mapped(len(parameters), func(i int) cell { return parameters[i].cells[0] })
		if slices.Equal(a, b) {
			return in.Mul(args[0], args[0])
		}
		gaps := in.differences(a, b)
		if scales := parameters[1]; !scales.isScalar() {
			in.mustMatch("the length scales", len(scales.cells), len(gaps))
			gaps, args[1] = mapped(len(gaps), func(i int) cell { return in.Div(gaps[i], scales.cells[i]) }), one
		}
		return in.Apply(f, append([]cell{in.apply("sqrt", in.Dot(gaps, gaps))}, args...)...)
	}
}

// covarianceOf applies a kernel between one set of points and itself, or between two.
func covarianceOf(sets int, k kernel) func(*interpreter, []value) value {
	return func(in *interpreter, x []value) value {
		left, right := x[0], x[sets-1]
		if left.arrayRank() != 1 || !slices.Equal(left.dims[1:], right.dims[1:]) || slices.ContainsFunc(x[sets:], func(v value) bool { return len(v.cells) == 0 }) {
			in.fail("a covariance function takes flat arrays of like points, and parameters, not (%s)", describe(x))
		}
		for _, parameter := range x[sets:] {
			if slices.ContainsFunc(in.compareEach(parameter.cells, ">=", 0), func(condition cell) bool { return !in.require(condition) }) {
				in.reject("the parameters of a covariance function must be positive")
			}
		}
		in.spend(left.dims[0], right.dims[0], 4*count(left.dims[1:]))
		entry := func(i, j int) cell { return k(in, left.element(i).cells, right.element(j).cells, x[sets:]) }
		if sets == 1 {
			return matrixOf(in.Symmetric(left.dims[0], entry))
		}
		return matrixOf(in.Generate(left.dims[0], right.dims[0], entry))
	}
}

// sparseRows visits each row of a matrix given by its weights, their columns, and where each row starts.
func (in *interpreter) sparseRows(dims []int, parts []value, visit func(weights []cell, columns []int)) {
	weights, columns, starts := parts[0].cells, parts[1].cells, parts[2].cells
	in.mustMatch("a sparse matrix", len(weights), len(columns))
	in.mustMatch("a sparse matrix", dims[0]+1, len(starts))
	in.mustMatch("a sparse matrix", in.whole(starts[dims[0]], "the index")-1, len(weights))
	for row := range dims[0] {
		entries := in.span(in.whole(starts[row], "the index"), in.whole(starts[row+1], "the index")-1, len(weights)).list
		own := mapped(len(entries), func(k int) cell { return weights[entries[k]] })
		for k, entry := range entries {
			entries[k] = in.within(in.whole(columns[entry], "the index"), dims[1])
		}
		visit(own, entries)
	}
}

// compress leaves out the cells that are 0 whatever the parameters are.
func compress(_ *interpreter, x []value) value {
	m, starts := x[0].matrix(), []int{1}
	var weights []cell
	var columns []int
	for i := range m.Rows {
		for j, weight := range m.Row(i) {
			if weight != 0 {
				weights, columns = append(weights, weight), append(columns, j+1)
			}
		}
		starts = append(starts, len(weights)+1)
	}
	return tupleOf(vectorOf(weights), integersOf(columns), integersOf(starts))
}
