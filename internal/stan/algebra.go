package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/matrix"
)

func (in *interpreter) product(a, b value) value {
	x, y := a.matrix(), b.matrix()
	if a.arrayRank()+b.arrayRank() > 0 || (a.kind|b.kind)&tupleKind != 0 || x.Columns != y.Rows || (a.kind&rowKind != 0) != (b.kind&vectorKind != 0) {
		in.fail(`cannot multiply %v by %v; ".*" acts on each element, and dot_product sums that`, a.shape, b.shape)
	}
	return shaped(a.kind&vectorKind|b.kind&rowKind, in.Product(x, y))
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

func init() {
	g := group("Matrix products")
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
	g.add("trace_dot", "matrix matrix", func(in *interpreter, x []value) value {
		transposed := x[1].transposed()
		in.commonShape("trace_dot", x[0], transposed)
		return in.scalar(in.Dot(x[0].cells, transposed.cells))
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
	if in.isCovariance(a) && in.checked[positiveCells+matrix.Column(scales).Key()] {
		product := matrixOf(in.FromCholesky(in.scaledRows(scales, in.Cholesky(a))))
		in.grant("cov_matrix", product)
		return product
	}
	return in.symmetrised(m)
}

// positiveCells is what is known of a parameter whose lower bound is 0.
const positiveCells = "positive"
