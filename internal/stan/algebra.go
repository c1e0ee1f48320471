package stan

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/matrix"
)

func init() {
	addProducts()
	addSolvers()
}

func (in *interpreter) product(a, b value) value {
	x, y := a.matrix(), b.matrix()
	if a.arrayRank()+b.arrayRank() > 0 || (a.kind|b.kind)&tupleKind != 0 || x.Columns != y.Rows || (a.kind&rowKind != 0) != (b.kind&vectorKind != 0) {
		in.fail(`cannot multiply %v by %v; ".*" acts on each element, and dot_product sums that`, a.shape, b.shape)
	}
	return shaped(a.kind&vectorKind|b.kind&rowKind, in.Product(x, y))
}

// solve returns a⁻¹b, of b's kind.
func (in *interpreter) solve(a, b value, method func(a, b matrix.Matrix) matrix.Matrix) value {
	if !accepts["square"](a) || !b.is(vectorKind) && !b.is(matrixKind) || a.dims[0] != b.dims[0] {
		in.fail("cannot divide %v by %v: that takes a square matrix of the same size", b.shape, a.shape)
	}
	return shaped(b.kind, method(a.matrix(), b.matrix()))
}

// quadraticForm is b'Ab.
func (in *interpreter) quadraticForm(a, b value) value {
	return in.product(b.transposed(), in.product(a, b))
}

// scaledRows is diag(scales)·m.
func (in *interpreter) scaledRows(scales []cell, m matrix.Matrix) matrix.Matrix {
	in.mustMatch("a product with a diagonal", len(scales), m.Rows)
	in.Next()
	return in.Generate(m.Rows, m.Columns, func(i, j int) cell { return in.Scaled(scales[i], m.At(i, j)) })
}

func (in *interpreter) symmetrised(m matrix.Matrix) value {
	return matrixOf(in.Symmetric(m.Rows, m.At))
}

func addProducts() {
	g := group("Matrix products")
	for name, operator := range map[string]string{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "elt_multiply": ".*", "elt_divide": "./"} {
		g.add(name, "any any", func(in *interpreter, x []value) value { return in.binary(operator, x[0], x[1]) })
	}
	g.add("transpose", "vector|row|matrix", func(_ *interpreter, x []value) value { return x[0].transposed() })
	g.add("diagonal", "matrix", func(_ *interpreter, x []value) value { return vectorOf(x[0].matrix().Diagonal()) })
	g.add("trace", "matrix", func(in *interpreter, x []value) value { return in.scalar(in.Sum(x[0].matrix().Diagonal())) })
	g.add("diag_matrix", "vector", func(in *interpreter, x []value) value { return matrixOf(in.FromDiagonal(len(x[0].cells), x[0].at)) })
	g.add("symmetrize_from_lower_tri", "square", func(in *interpreter, x []value) value { return in.symmetrised(x[0].matrix()) })
	g.add("add_diag", "matrix reals", func(in *interpreter, x []value) value {
		m := x[0].clone().matrix()
		if !x[1].isScalar() {
			in.mustMatch("add_diag", min(m.Rows, m.Columns), len(x[1].cells))
		}
		for i, d := range m.Diagonal() {
			m.Set(i, i, in.Add(d, x[1].at(i)))
		}
		return matrixOf(m)
	})
	g.add("diag_pre_multiply", "list matrix", func(in *interpreter, x []value) value { return matrixOf(in.scaledRows(x[0].cells, x[1].matrix())) })
	g.add("diag_post_multiply", "matrix list", func(in *interpreter, x []value) value {
		return matrixOf(in.scaledRows(x[1].cells, x[0].matrix().Transposed()).Transposed())
	})
	g.add("quad_form_diag", "square list", quadFormDiag)
	g.add("quad_form", "square vector|matrix", func(in *interpreter, x []value) value { return in.quadraticForm(x[0], x[1]) })
	g.add("quad_form_sym", "square vector", func(in *interpreter, x []value) value { return in.quadraticForm(x[0], x[1]) })
	g.add("quad_form_sym", "square matrix", func(in *interpreter, x []value) value { return in.symmetrised(in.quadraticForm(x[0], x[1]).matrix()) })
	g.add("trace_quad_form", "square vector|matrix", func(in *interpreter, x []value) value {
		return in.scalar(in.Dot(x[1].cells, in.product(x[0], x[1]).cells))
	})
	g.add("trace_gen_quad_form", "square square matrix", func(in *interpreter, x []value) value {
		return in.callBuiltin("trace", in.product(x[0], in.quadraticForm(x[1], x[2])))
	})
	outer := func(in *interpreter, m matrix.Matrix) value { return matrixOf(in.SymmetricProduct(m, m.Transposed())) }
	g.add("tcrossprod", "matrix", func(in *interpreter, x []value) value { return outer(in, x[0].matrix()) })
	g.add("crossprod", "matrix", func(in *interpreter, x []value) value { return outer(in, x[0].matrix().Transposed()) })
	g.add("multiply_lower_tri_self_transpose", "matrix", func(in *interpreter, x []value) value {
		l := in.Lower(x[0].matrix())
		if l.Rows == l.Columns && in.checked["cholesky_factor_cov"+l.Key()] {
			m := matrixOf(in.FromCholesky(l))
			in.grant("cov_matrix", m)
			return m
		}
		return outer(in, l)
	})

	byRow := func(in *interpreter, a, b value) value {
		x, y := a.matrix(), b.matrix()
		in.commonShape("a product by rows or columns", a, b)
		return vectorOf(mapped(x.Rows, func(i int) cell { return in.Dot(x.Row(i), y.Row(i)) }))
	}
	const operand = "vector|row|matrix"
	for name, signature := range map[string]string{"dot_self": operand, "dot_product": operand + " " + operand} {
		g.add("rows_"+name, signature, func(in *interpreter, x []value) value { return byRow(in, x[0], x[len(x)-1]) })
		g.add("columns_"+name, signature, func(in *interpreter, x []value) value {
			return byRow(in, x[0].transposed(), x[len(x)-1].transposed()).transposed()
		})
	}
	g.add("matrix_power", "square real", func(in *interpreter, x []value) value {
		result, square := in.Identity(x[0].dims[0]), x[0].matrix()
		for n := in.size(x[1].cells[0]); n > 0; n /= 2 {
			if n%2 == 1 {
				result = in.Product(result, square)
			}
			square = in.Product(square, square)
		}
		return matrixOf(result)
	})
}

// quadFormDiag is diag(s)·A·diag(s). For a covariance and positive scales, its factor is diag(s)·L.
func quadFormDiag(in *interpreter, x []value) value {
	a, scales := x[0].matrix(), x[1].cells
	m := in.scaledRows(scales, in.scaledRows(scales, a.Transposed()).Transposed())
	if !slices.Equal(a.Cells, a.Transposed().Cells) {
		return matrixOf(m)
	}
	if in.checked["cov_matrix"+a.Key()] && in.checked[positiveCells+matrix.Column(scales).Key()] {
		product := matrixOf(in.FromCholesky(in.scaledRows(scales, in.Cholesky(a))))
		in.grant("cov_matrix", product)
		return product
	}
	return in.symmetrised(m)
}

// positiveCells is what is known of a parameter whose lower bound is 0.
const positiveCells = "positive"

// factor returns the Cholesky factor of a matrix that must be a covariance.
func (in *interpreter) factor(v value, role string) matrix.Matrix {
	l := in.Cholesky(v.matrix())
	in.demand("cov_matrix", v, argument(role))
	return l
}

func addSolvers() {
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
		{"", "inverse", (*interpreter).Solve, (*interpreter).Solve},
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
		return in.scalar(in.multiplyAll(in.DeterminantFactors(x[0].matrix())))
	})
	g.add("log_determinant", "square", func(in *interpreter, x []value) value {
		return in.scalar(in.Sum(in.each("log", in.each("abs", in.DeterminantFactors(x[0].matrix())))))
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
	g.add("eigenvalues_sym", "square", eigenvalues)
}

func (in *interpreter) halfLogDeterminant(l matrix.Matrix) cell {
	return in.Sum(in.each("log", l.Diagonal()))
}

func eigenvalues(in *interpreter, x []value) value {
	size := x[0].dims[0]
	if size == 0 {
		return vectorOf(nil)
	}
	in.spend(size, size, size/20)
	var decomposition mat.EigenSym
	if numbers := in.numbers("eigenvalues_sym", x[0].transposed().cells); !decomposition.Factorize(mat.NewSymDense(size, numbers), false) {
		in.fail("the eigenvalues of this matrix cannot be found")
	}
	return vectorOf(mapped(size, func(i int) cell { return number(decomposition.RawValues()[i]) }))
}
