package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/matrix"
)

// solve returns a⁻¹b, of b's kind.
func (in *interpreter) solve(a, b value, method func(a, b matrix.Matrix) matrix.Matrix) value {
	if !accepts["square"](a) || !b.is(vectorKind) && !b.is(matrixKind) || a.dims[0] != b.dims[0] {
		in.fail("cannot divide %v by %v: that takes a square matrix of the same size", b.shape, a.shape)
	}
	return shaped(b.kind, method(a.matrix(), b.matrix()))
}

// solveAny, and determinantFactors, use the factor of a known covariance, which stays accurate whatever its scales are.
func (in *interpreter) solveAny(a, b matrix.Matrix) matrix.Matrix {
	if in.isCovariance(a) {
		return in.SolvePositive(a, b)
	}
	return in.Solve(a, b)
}

func (in *interpreter) determinantFactors(m matrix.Matrix) []cell {
	if in.isCovariance(m) {
		return slices.Repeat(in.Cholesky(m).Diagonal(), 2)
	}
	return in.DeterminantFactors(m)
}

// factor returns the Cholesky factor of a matrix that must be a covariance.
func (in *interpreter) factor(v value, role string) matrix.Matrix {
	l := in.Cholesky(v.matrix())
	in.demand("cov_matrix", v, argument(role))
	return l
}

func init() {
	g := group("Solving and factoring")
	type method = func(in *interpreter, a, b matrix.Matrix) matrix.Matrix
	positive := func(in *interpreter, a, b matrix.Matrix) matrix.Matrix {
		in.factor(matrixOf(a), "matrix")
		return in.SolvePositive(a, b)
	}
	for _, s := range []struct {
		suffix, inverse string
		left, right     method
	}{
		{"", "inverse", (*interpreter).solveAny, (*interpreter).solveAny},
		{"_spd", "inverse_spd", positive, positive},
		{"_tri_low", "mdivide_left_tri_low", (*interpreter).SolveLower, (*interpreter).SolveUpper},
	} {
		g.add("mdivide_left"+s.suffix, "square vector|matrix", func(in *interpreter, x []value) value {
			return in.solve(x[0], x[1], func(a, b matrix.Matrix) matrix.Matrix { return s.left(in, a, b) })
		})
		g.add("mdivide_right"+s.suffix, "row|matrix square", func(in *interpreter, x []value) value {
			return in.solve(x[1].transposed(), x[0].transposed(), func(a, b matrix.Matrix) matrix.Matrix { return s.right(in, a, b) }).transposed()
		})
		g.add(s.inverse, "square", func(in *interpreter, x []value) value {
			return matrixOf(s.left(in, x[0].matrix(), in.Identity(x[0].dims[0])))
		})
	}
	g.add("chol2inv", "square", func(in *interpreter, x []value) value {
		inverse := in.SolveLower(x[0].matrix(), in.Identity(x[0].dims[0]))
		return matrixOf(in.SymmetricProduct(inverse.Transposed(), inverse))
	})
	g.add("cholesky_decompose", "square", func(in *interpreter, x []value) value {
		l := matrixOf(in.factor(x[0], "matrix"))
		in.grant("cholesky_factor_cov", l)
		return l
	})
	g.add("determinant", "square", func(in *interpreter, x []value) value {
		return in.scalar(in.multiplyAll(in.determinantFactors(x[0].matrix())))
	})
	g.add("log_determinant", "square", func(in *interpreter, x []value) value {
		return in.scalar(in.Sum(in.each("log", in.each("abs", in.determinantFactors(x[0].matrix())))))
	})
	g.add("log_determinant_spd", "square", func(in *interpreter, x []value) value {
		return in.scalar(in.Mul(number(2), in.halfLogDeterminant(in.factor(x[0], "matrix"))))
	})
	for prefix, size := range map[string]func(m matrix.Matrix) int{
		"qr": func(m matrix.Matrix) int { return m.Rows }, "qr_thin": func(m matrix.Matrix) int { return min(m.Rows, m.Columns) },
	} {
		for suffix, pick := range map[string]func(q, r value) value{
			"": func(q, r value) value { return tupleOf(q, r) }, "_Q": func(q, _ value) value { return q }, "_R": func(_, r value) value { return r },
		} {
			g.add(prefix+suffix, "matrix", func(in *interpreter, x []value) value {
				q, r := in.QR(x[0].matrix(), size(x[0].matrix()))
				return pick(matrixOf(q), matrixOf(r))
			})
		}
	}
}

func (in *interpreter) halfLogDeterminant(l matrix.Matrix) cell {
	return in.Sum(in.each("log", l.Diagonal()))
}
