package stan

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/matrix"
)

// These iterate until they converge, so their matrix must be data.
func init() {
	g := group("Of a matrix that is data")
	onData := func(name, signature string, empty value, f func(m *mat.Dense) (value, bool)) {
		g.add(name, signature, func(in *interpreter, x []value) value {
			rows, columns, numbers := x[0].dims[0], x[0].dims[1], in.numbers(name, x[0].cells)
			if len(numbers) == 0 {
				return empty
			}
			if in.spend(rows, columns, min(rows, columns)/20); !slices.ContainsFunc(numbers, func(x float64) bool { return !(math.Abs(x) < 1e300) }) {
				if result, ok := f(mat.NewDense(rows, columns, numbers)); ok {
					return result
				}
			}
			in.fail("%s cannot be found for this matrix", name)
			panic("unreachable")
		})
	}
	onData("eigenvalues_sym", "square", vectorOf(nil), func(m *mat.Dense) (value, bool) {
		var decomposition mat.EigenSym
		raw := m.RawMatrix()
		ok := mat.EqualApprox(m, m.T(), tolerance) && decomposition.Factorize(mat.NewSymDense(raw.Rows, raw.Data), false)
		return vectorOf(cellsOf(decomposition.RawValues())), ok
	})
	onData("singular_values", "matrix", vectorOf(nil), func(m *mat.Dense) (value, bool) {
		var decomposition mat.SVD
		if !decomposition.Factorize(m, mat.SVDNone) {
			return value{}, false
		}
		return vectorOf(cellsOf(decomposition.Values(nil))), true
	})
	onData("matrix_exp", "square", matrixOf(matrix.Matrix{}), func(m *mat.Dense) (value, bool) {
		var result mat.Dense
		result.Exp(m)
		raw := result.RawMatrix()
		return matrixOf(matrix.Matrix{Rows: raw.Rows, Columns: raw.Cols, Cells: cellsOf(raw.Data)}), true
	})
	times := func(in *interpreter, a, b value) value { return in.product(in.callBuiltin("matrix_exp", a), b) }
	g.add("matrix_exp_multiply", "square matrix", func(in *interpreter, x []value) value { return times(in, x[0], x[1]) })
	g.add("scale_matrix_exp_multiply", "real square matrix", func(in *interpreter, x []value) value { return times(in, in.binary("*", x[0], x[1]), x[2]) })
}

func cellsOf(numbers []float64) []cell {
	return mapped(len(numbers), func(i int) cell { return number(numbers[i]) })
}
