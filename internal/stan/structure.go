package stan

import (
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/matrix"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// A structure is a type of vector or matrix whose cells constrain each other.
type structure struct {
	kind kind
	// free is the number of unconstrained coordinates; a vector has one column.
	free func(rows, columns int) int
	// constrain maps those coordinates to the value, and adds the log Jacobian to the target.
	constrain func(in *interpreter, y []cell, rows, columns int) matrix.Matrix
	// conditions are all positive where m has the structure.
	conditions func(in *interpreter, m matrix.Matrix) []cell
	meaning    string
}

var structures map[string]structure

func init() {
	all := func(rows, columns int) int { return rows * columns }
	allButOne := func(rows, columns int) int { return (rows - 1) * columns }
	strictTriangle := func(rows, _ int) int { return rows * (rows - 1) / 2 }
	trapezium := func(rows, columns int) int { return columns*(columns+1)/2 + (rows-columns)*columns }
	structures = map[string]structure{
		"ordered":          {vectorKind, all, ordered(false), isOrdered, "strictly increasing"},
		"positive_ordered": {vectorKind, all, ordered(true), both(isOrdered, isNonNegative), "positive and strictly increasing"},
		"simplex":          {vectorKind, allButOne, byColumn(simplex), both(isNonNegative, columnsSumTo(1)), "a simplex (no negative element, and a sum of 1)"},
		"unit_vector":      {vectorKind, all, unitVector, transposing(hasUnitRows), "of length 1"},

		"sum_to_zero_vector": {vectorKind, allButOne, byColumn(sumToZero), columnsSumTo(0), "summing to 0"},
		"sum_to_zero_matrix": {matrixKind, func(rows, columns int) int { return max(rows-1, 0) * max(columns-1, 0) }, sumToZeroMatrix,
			both(columnsSumTo(0), transposing(columnsSumTo(0))), "summing to 0 in each row and column"},
		"column_stochastic_matrix": {matrixKind, allButOne, byColumn(simplex), both(isNonNegative, columnsSumTo(1)), "a simplex in each column"},
		"row_stochastic_matrix": {matrixKind, func(rows, columns int) int { return rows * (columns - 1) }, rowStochastic,
			both(isNonNegative, transposing(columnsSumTo(1))), "a simplex in each row"},

		"cov_matrix":           {matrixKind, trapezium, covariance, isPositiveDefinite, "symmetric and positive definite"},
		"corr_matrix":          {matrixKind, strictTriangle, correlation, both(isPositiveDefinite, hasUnitDiagonal), "a correlation matrix"},
		"cholesky_factor_cov":  {matrixKind, trapezium, covarianceFactor, isFactor, "lower triangular with a positive diagonal"},
		"cholesky_factor_corr": {matrixKind, strictTriangle, correlationFactor, both(isFactor, hasUnitRows), "the Cholesky factor of a correlation matrix"},
	}
}

// countFree is the number of coordinates that a structure of v's sizes takes.
func (in *interpreter) countFree(name string, v value) int {
	m := v.matrix()
	free := structures[name].free(m.Rows, m.Columns)
	if free < 0 || free == 0 && name == "unit_vector" {
		in.fail("a %s cannot be %v", name, v.shape)
	}
	return free
}

// constrain fills v with the structure that the coordinates y give.
func (in *interpreter) constrain(name string, v value, y []cell) {
	m := v.matrix()
	copy(v.cells, structures[name].constrain(in, y, m.Rows, m.Columns).Cells)
	in.grant(name, v)
}

// isCovariance reports whether m is known to be positive definite wherever the density is not zero.
func (in *interpreter) isCovariance(m matrix.Matrix) bool { return in.checked["cov_matrix"+m.Key()] }

// implied lists what else is known of a value that has a structure.
var implied = map[string]string{"positive_ordered": "ordered", "corr_matrix": "cov_matrix", "cholesky_factor_corr": "cholesky_factor_cov"}

// grant notes that v has a structure, so that it is not checked again.
func (in *interpreter) grant(name string, v value) {
	for key := v.flat().Key(); name != ""; name = implied[name] {
		in.checked[name+key] = true
	}
}

// flat views any list as one column.
func (v value) flat() matrix.Matrix {
	if v.isList() {
		return matrix.Column(v.cells)
	}
	return v.matrix()
}

// demand makes the density zero where v lacks a structure, and fails if it always does.
func (in *interpreter) demand(name string, v value, subject func() string) {
	in.spend(len(v.cells))
	if in.checked[name+v.flat().Key()] {
		return
	}
	place := in.Place()
	in.At(trace.Mix(place, 4))
	conditions := structures[name].conditions(in, v.flat())
	in.Next()
	if slices.ContainsFunc(conditions, func(condition cell) bool { return !in.require(condition) }) {
		in.reject("%s must be %s", subject(), structures[name].meaning)
	}
	if in.At(place); in.guards == 0 {
		in.grant(name, v)
	}
}

func argument(role string) func() string { return func() string { return fmt.Sprint("the ", role) } }

type conditions = func(in *interpreter, m matrix.Matrix) []cell

// tolerance is Stan's, for constraints that rounding cannot meet exactly. Here it is relative for large numbers.
const tolerance = 1e-8

var isClose = test(
	func(x []*node) *node { return indicator(x[1].Abs().Plus(1).Times(tolerance).Sub(x[0].Sub(x[1]).Abs())) },
	func(x []float64) bool { return math.Abs(x[0]-x[1]) <= tolerance*(1+math.Abs(x[1])) })

func mapped(n int, f func(i int) cell) []cell {
	cells := make([]cell, n)
	for i := range cells {
		cells[i] = f(i)
	}
	return cells
}

func both(first, second conditions) conditions {
	return func(in *interpreter, m matrix.Matrix) []cell {
		list := first(in, m)
		in.Next()
		return append(list, second(in, m)...)
	}
}

func transposing(c conditions) conditions {
	return func(in *interpreter, m matrix.Matrix) []cell { return c(in, m.Transposed()) }
}

func (in *interpreter) compareEach(cells []cell, operator string, x cell) []cell {
	return mapped(len(cells), func(i int) cell { return in.Apply(comparisons[operator], cells[i], x) })
}

func isNonNegative(in *interpreter, m matrix.Matrix) []cell { return in.compareEach(m.Cells, ">=", 0) }

func isOrdered(in *interpreter, m matrix.Matrix) []cell {
	return mapped(max(m.Rows-1, 0), func(i int) cell { return in.Apply(comparisons[">"], m.Cells[i+1], m.Cells[i]) })
}

func columnsSumTo(total float64) conditions {
	return func(in *interpreter, m matrix.Matrix) []cell {
		columns := m.Transposed()
		return mapped(m.Columns, func(j int) cell { return in.Apply(isClose, in.Sum(columns.Row(j)), number(total)) })
	}
}

func hasUnitRows(in *interpreter, m matrix.Matrix) []cell {
	return mapped(m.Rows, func(i int) cell { return in.Apply(isClose, in.SparseDot(m.Row(i), m.Row(i)), one) })
}

func hasUnitDiagonal(in *interpreter, m matrix.Matrix) []cell {
	return mapped(m.Rows, func(i int) cell { return in.Apply(isClose, m.At(i, i), one) })
}

func isFactor(in *interpreter, m matrix.Matrix) []cell {
	list := append(in.compareEach(m.Diagonal(), ">", 0), truth(m.Rows >= m.Columns))
	for i := range min(m.Rows, m.Columns) {
		list = append(list, in.compareEach(m.Row(i)[i+1:], "==", 0)...)
	}
	return list
}

func isPositiveDefinite(in *interpreter, m matrix.Matrix) []cell {
	if m.Rows != m.Columns {
		in.fail("this needs a square matrix, not %v", matrixOf(m).shape)
	}
	list := in.compareEach(in.Cholesky(m).Diagonal(), ">", 0)
	for i := range m.Rows {
		for j := range i {
			if m.At(i, j) != m.At(j, i) {
				list = append(list, in.Apply(isClose, m.At(i, j), m.At(j, i)))
			}
		}
	}
	return list
}

func truth(holds bool) cell {
	if holds {
		return one
	}
	return 0
}
