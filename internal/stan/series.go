package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/matrix"
)

func init() {
	g := group("Multivariate distributions")
	g.addDensity("hmm_marginal", "matrix square vector", hiddenMarkov)
	g.addDensity("gaussian_dlm_obs_lpdf", "matrix matrix square square|vector square vector square", dynamicLinear)
}

// dynamicLinear is Kalman's filter for yₜ ~ N(F'θₜ, V) and θₜ ~ N(Gθₜ₋₁, W), from θ₀ ~ N(m, C).
func dynamicLinear(in *interpreter, x []value) (terms []cell) {
	y, f, g, v, w, m, c := x[0], x[1], x[2], x[3], x[4], x[5], x[6]
	if v.is(vectorKind) {
		v = in.callBuiltin("diag_matrix", v)
	}
	for _, part := range x[4:] {
		in.mustMatch("gaussian_dlm_obs", part.dims[0], g.dims[0])
	}
	in.mustMatch("gaussian_dlm_obs", f.dims[0], g.dims[0])
	in.mustMatch("gaussian_dlm_obs", f.dims[1], y.dims[0])
	in.mustMatch("gaussian_dlm_obs", v.dims[0], y.dims[0])
	for _, covariance := range []value{v, w, c} {
		in.demandSemidefinite(covariance)
	}
	spread := func(a, covariance, noise value) value { // A·C·A' + N
		return in.binary("+", matrixOf(in.SymmetricProduct(in.product(a, covariance).matrix(), a.transposed().matrix())), noise)
	}
	in.Next()
	place, identity := in.Place(), matrixOf(in.Identity(g.dims[0]))
	for _, observed := range y.transposed().rows() {
		in.At(place)
		m, c = in.product(g, m), spread(g, c, w)
		forecast, miss := spread(f.transposed(), c, v).matrix(), in.binary("-", observed.transposed(), in.product(f.transposed(), m))
		l := in.Cholesky(forecast)
		terms = append(terms, in.elliptical(normalKernel, in.SolveLower(l, miss.matrix()), in.halfLogDeterminant(l))...)
		gain := matrixOf(in.SolvePositive(forecast, in.product(f.transposed(), c).matrix())).transposed()
		m = in.binary("+", m, in.product(gain, miss))
		// Joseph's form adds two squares, where the usual one cancels.
		c = spread(in.binary("-", identity, in.product(gain, f.transposed())), c, in.quadraticForm(v, gain.transposed()))
	}
	return terms
}

// demandSemidefinite asks for a covariance, once the diagonal is raised by the tolerance and its zeros are filled.
func (in *interpreter) demandSemidefinite(v value) {
	if in.isCovariance(v.matrix()) {
		return
	}
	in.Next()
	m := matrix.Matrix{Rows: v.dims[0], Columns: v.dims[1], Cells: slices.Clone(v.cells)}
	for i, d := range m.Diagonal() {
		m.Set(i, i, in.Select(in.apply("abs", d), in.Mul(d, number(1+tolerance)), number(tolerance*tolerance)))
	}
	in.demand("cov_matrix", matrixOf(m), argument("covariance, apart from directions without noise,"))
}

// hiddenMarkov is the forward algorithm, on logarithms.
func hiddenMarkov(in *interpreter, x []value) []cell {
	emissions, states := x[0].matrix(), x[0].dims[0]
	in.mustMatch("hmm_marginal", states, x[1].dims[0])
	in.mustMatch("hmm_marginal", states, len(x[2].cells))
	in.demand("row_stochastic_matrix", x[1], argument("transition matrix"))
	in.demand("simplex", x[2], argument("initial distribution"))
	moves := matrix.Matrix{Rows: states, Columns: states, Cells: in.each("log", x[1].cells)}
	forward := in.each("log", x[2].cells)
	in.Next()
	in.spend(emissions.Columns, states, 2*states)
	for t := range emissions.Columns {
		before := forward
		forward = mapped(states, func(j int) cell {
			if t == 0 {
				return in.plus(before[j], emissions.At(j, t))
			}
			return in.plus(in.logSumExp(mapped(states, func(i int) cell { return in.plus(before[i], moves.At(i, j)) })), emissions.At(j, t))
		})
	}
	in.Next()
	return []cell{in.logSumExp(forward)}
}
