package stan

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/matrix"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// addDensity adds a log density that is the sum of some terms.
func (g group) addDensity(name, signature string, terms func(in *interpreter, x []value) []cell) {
	g.add(name, signature, func(in *interpreter, x []value) value {
		list := terms(in, x)
		in.Next()
		return in.scalar(in.Sum(list))
	})
}

// A factoring reads a matrix argument, and returns its Cholesky factor.
type factoring func(in *interpreter, v value, role string) matrix.Matrix

func givenFactor(in *interpreter, v value, role string) matrix.Matrix {
	in.demand("cholesky_factor_cov", v, argument("Cholesky factor of the "+role))
	return in.Lower(v.matrix())
}

func init() {
	g := group("Multivariate distributions")
	for suffix, factor := range map[string]factoring{"_lpdf": (*interpreter).factor, "_cholesky_lpdf": givenFactor} {
		g.addDensity("multi_normal"+suffix, "vectors vectors square", func(in *interpreter, x []value) []cell {
			l := factor(in, x[2], "covariance")
			return in.elliptical(normalKernel, in.SolveLower(l, in.residuals(x[0], x[1], l.Rows)), in.halfLogDeterminant(l))
		})
		g.addDensity("multi_student_t"+suffix, "vectors real vectors square", func(in *interpreter, x []value) []cell {
			l := factor(in, x[3], "scale matrix")
			in.demandAbove(x[1].cells, 0, "degrees of freedom")
			return in.elliptical(studentKernel, in.SolveLower(l, in.residuals(x[0], x[2], l.Rows)), in.halfLogDeterminant(l), x[1].cells[0])
		})
		g.addDensity("multi_gp"+suffix, "matrix square vector", func(in *interpreter, x []value) []cell {
			l := factor(in, x[1], "kernel")
			in.mustMatch("multi_gp", x[0].dims[1], l.Rows)
			in.demandAbove(x[2].cells, 0, "inverse scales")
			whitened := in.SolveLower(l, in.scaledRows(in.each("sqrt", x[2].cells), x[0].matrix()).Transposed())
			return append(in.elliptical(normalKernel, whitened, in.halfLogDeterminant(l)), in.Mul(number(float64(l.Rows)/2), in.Sum(in.each("log", x[2].cells))))
		})
		for name, inverse := range map[string]bool{"wishart": false, "inv_wishart": true} {
			g.addDensity(name+suffix, "square real square", func(in *interpreter, x []value) []cell {
				outcome := factor(in, x[0], "outcome")
				terms := in.wishart(outcome, factor(in, x[2], "scale matrix"), x[1].cells[0], inverse)
				if suffix != "_lpdf" {
					terms = append(terms, in.squaringJacobian(outcome))
				}
				return terms
			})
		}
	}
	g.addDensity("multi_normal_prec_lpdf", "vectors vectors square", func(in *interpreter, x []value) []cell {
		l := in.factor(x[2], "precision")
		return in.elliptical(normalKernel, in.Product(l.Transposed(), in.residuals(x[0], x[1], l.Rows)), in.Neg(in.halfLogDeterminant(l)))
	})
	g.addDensity("lkj_corr_lpdf", "square real", func(in *interpreter, x []value) []cell {
		in.demand("corr_matrix", x[0], argument("outcome"))
		return in.lkj(in.Cholesky(x[0].matrix()), x[1].cells[0])
	})
	g.addDensity("lkj_corr_cholesky_lpdf", "square real", func(in *interpreter, x []value) []cell {
		in.demand("cholesky_factor_cov", x[0], argument("outcome"))
		l := x[0].matrix()
		powers := mapped(l.Rows, func(k int) cell { return number(l.Rows - k - 1) }) // the Jacobian of L ↦ LL'
		return append(in.lkj(l, x[1].cells[0]), in.Dot(powers, in.each("log", l.Diagonal())))
	})
	g.addDensity("lkj_cov_lpdf", "square reals reals real", func(in *interpreter, x []value) []cell {
		l, scales := in.factor(x[0], "outcome"), in.each("sqrt", x[0].matrix().Diagonal())
		terms := in.lawTerms(lawForms["lognormal_lpdf"], []value{vectorOf(scales), x[1], x[2]})
		return append(terms, in.lkj(in.scaledRows(in.each("inv", scales), l), x[3].cells[0])...)
	})
	g.addDensity("dirichlet_lpdf", "vectors vectors", dirichlet)
}

// demandAbove makes the density zero unless each cell exceeds the limit.
func (in *interpreter) demandAbove(cells []cell, limit float64, role string) {
	in.Next()
	if slices.ContainsFunc(in.compareEach(cells, ">", number(limit)), func(holds cell) bool { return !in.require(holds) }) {
		in.reject("the %s must be above %g", role, limit)
	}
}

// pairs lines up two arguments, each of which is a vector or an array of them.
func (in *interpreter) pairs(a, b value, size int) (left, right []value) {
	left, right = a.elements(), b.elements()
	switch {
	case a.arrayRank() == 0:
		left = slices.Repeat(left, len(right))
	case b.arrayRank() == 0:
		right = slices.Repeat(right, len(left))
	}
	in.mustMatch("this distribution", len(left), len(right))
	in.mustMatch("this distribution", a.dims[len(a.dims)-1], size)
	in.mustMatch("this distribution", b.dims[len(b.dims)-1], size)
	return left, right
}

// residuals has a column for each outcome, less its location.
func (in *interpreter) residuals(outcomes, locations value, size int) matrix.Matrix {
	y, mu := in.pairs(outcomes, locations, size)
	in.Next()
	return in.Generate(size, len(y), func(i, n int) cell { return in.Sub(y[n].cells[i], mu[n].cells[i]) })
}

// The kernels take a squared distance q, the dimension k, and any degrees of freedom.
var (
	normalKernel  = trace.Define(func(x []*node) *node { return x[0].Times(-0.5).Sub(x[1].Mul(scalar.HalfLogTwoPi(x[0]))) }, nil)
	studentKernel = trace.Define(func(x []*node) *node {
		q, half, nu := x[0], x[1].Times(0.5), x[2]
		constant := scalar.LogRising(nu.Times(0.5), half).Sub(half.Mul(nu.Log().Add(nu.Graph().Pi().Log())))
		return constant.Sub(nu.Times(0.5).Add(half).Mul(q.Div(nu).Log1p()))
	}, nil)
)

// elliptical returns the terms of a density, given whitened residuals in columns.
func (in *interpreter) elliptical(kernel *scalar.Function, whitened matrix.Matrix, logScale cell, parameters ...cell) []cell {
	in.Next()
	rows := whitened.Transposed()
	terms := mapped(rows.Rows, func(n int) cell {
		return in.Apply(kernel, append([]cell{in.Dot(rows.Row(n), rows.Row(n)), number(rows.Columns)}, parameters...)...)
	})
	return append(terms, in.Mul(number(-rows.Rows), logScale))
}

// wishart takes Cholesky factors. The inverse law exchanges their roles, but for the power k + 1 of the outcome.
func (in *interpreter) wishart(outcome, scale matrix.Matrix, nu cell, inverse bool) []cell {
	k := outcome.Rows
	in.mustMatch("this distribution", k, scale.Rows)
	in.demandAbove([]cell{nu}, float64(k-1), "degrees of freedom")
	above, below := outcome, scale
	if inverse {
		above, below = scale, outcome
	}
	ratio := in.SolveLower(below, above).Cells
	logRatio := in.Sub(in.halfLogDeterminant(above), in.halfLogDeterminant(below))
	return []cell{
		in.Mul(nu, in.Sub(logRatio, number(float64(k)*math.Ln2/2))),
		in.Mul(number(-k-1), in.halfLogDeterminant(outcome)),
		in.Mul(number(-0.5), in.SparseDot(ratio, ratio)),
		number(-float64(k*(k-1)) / 4 * math.Log(math.Pi)),
		in.Neg(in.Sum(in.each("lgamma", mapped(k, func(j int) cell { return in.Div(in.Sub(nu, number(j)), number(2)) })))),
	}
}

// lkjFactor is log Γ(η + (K − 1)/2) − log Γ(η + (K − 1 − k)/2) − (k/2)·log π, for η, K and k.
var lkjFactor = trace.Define(func(x []*node) *node {
	half := x[2].Times(0.5)
	return scalar.LogRising(x[0].Add(x[1].Plus(-1).Times(0.5).Sub(half)), half).Sub(half.Mul(half.Graph().Pi().Log()))
}, nil)

// lkj is the density of the correlation matrix LL', which is proportional to its determinant to the power η − 1.
func (in *interpreter) lkj(l matrix.Matrix, eta cell) []cell {
	in.demandAbove([]cell{eta}, 0, "shape")
	terms := mapped(max(l.Rows-1, 0), func(k int) cell { return in.Apply(lkjFactor, eta, number(l.Rows), number(k+1)) })
	return append(terms, in.Mul(in.Mul(number(2), in.Sub(eta, one)), in.halfLogDeterminant(l)))
}

var dirichletTerm = trace.Define(func(x []*node) *node {
	return scalar.MultiplyLog(x[1].Plus(-1), x[0]).Sub(scalar.LogGammaOfPositive(x[1]))
}, nil)

func dirichlet(in *interpreter, x []value) (terms []cell) {
	outcomes, counts := in.pairs(x[0], x[1], x[0].dims[len(x[0].dims)-1])
	in.demandAbove(x[1].cells, 0, "prior counts")
	for n, theta := range outcomes {
		in.demand("simplex", theta, argument("outcome"))
		for k, alpha := range counts[n].cells {
			terms = append(terms, in.Apply(dirichletTerm, theta.cells[k], alpha))
		}
		terms = append(terms, in.apply("lgamma", in.Sum(counts[n].cells)))
	}
	return terms
}
