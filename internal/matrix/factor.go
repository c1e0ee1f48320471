package matrix

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/trace"
)

var squareRoot = scalar.Find("sqrt", 1)

// FromCholesky returns L·L', and remembers L as its factor. Factoring the product would cancel far out.
func (a Algebra) FromCholesky(l Matrix) Matrix {
	m := a.SymmetricProduct(l, l.Transposed())
	a.factors[m.Key()] = l
	return m
}

// Cholesky returns the lower factor of a symmetric matrix. It has a NaN or a 0 on its diagonal unless m is positive definite.
func (a Algebra) Cholesky(m Matrix) Matrix {
	a.spend(len(m.Cells))
	key := m.Key()
	if l, known := a.factors[key]; known {
		return l
	}
	a.spend(m.Rows, m.Rows, m.Rows/6)
	a.Next()
	l := a.Zeros(m.Rows, m.Rows)
	for j := range m.Rows {
		rest := func(i int) cell { return a.Sub(m.At(i, j), a.SparseDot(l.Row(i)[:j], l.Row(j)[:j])) }
		l.Set(j, j, a.Apply(squareRoot, rest(j)))
		for i := j + 1; i < m.Rows; i++ {
			if x := rest(i); x != 0 {
				l.Set(i, j, a.Div(x, l.At(j, j)))
			}
		}
	}
	a.factors[key] = l
	return l
}

// SolveLower returns L⁻¹b, reading only the lower triangle.
func (a Algebra) SolveLower(l, b Matrix) Matrix {
	if l.Rows <= 100 && a.AllKnown(l.Cells) && !a.AllKnown(b.Cells) { // one product, in place of a recurrence
		return a.Product(a.SolveLower(l, a.Identity(l.Rows)), b)
	}
	a.spend(l.Rows, (l.Rows+1)/2, b.Columns)
	a.Next()
	solutions := a.Zeros(b.Columns, b.Rows)
	for k := range b.Columns {
		x := solutions.Row(k)
		for i := range x {
			if rest := a.Sub(b.At(i, k), a.SparseDot(l.Row(i)[:i], x[:i])); rest != 0 {
				x[i] = a.Div(rest, l.At(i, i))
			}
		}
	}
	return solutions.Transposed()
}

// SolveUpper returns U⁻¹b, reading only the upper triangle.
func (a Algebra) SolveUpper(u, b Matrix) Matrix {
	backward := func(m Matrix) Matrix {
		m.Cells = slices.Clone(m.Cells)
		slices.Reverse(m.Cells)
		return m
	}
	return backward(a.SolveLower(backward(u), backward(b)))
}

// SolvePositive returns m⁻¹b for a positive definite m.
func (a Algebra) SolvePositive(m, b Matrix) Matrix {
	l := a.Cholesky(m)
	return a.SolveUpper(l.Transposed(), a.SolveLower(l, b))
}

func allZero(cells []cell) bool {
	return !slices.ContainsFunc(cells, func(x cell) bool { return x != 0 })
}

// isLower reports whether a square matrix has the number 0 above its diagonal.
func (m Matrix) isLower() bool {
	for i := range m.Rows {
		if !allZero(m.Row(i)[i+1:]) {
			return false
		}
	}
	return true
}

// A reflection is I − v·v'/h, on the last len(v) coordinates.
type reflection struct {
	v []cell
	h cell
}

func (a Algebra) reflect(r reflection, column []cell) {
	tail := column[len(column)-len(r.v):]
	factor := a.Div(a.Dot(r.v, tail), r.h)
	for i := range tail {
		tail[i] = a.Sub(tail[i], a.Mul(factor, r.v[i]))
	}
}

// triangulate returns the upper triangular Q'm, and Householder's reflections that make up Q'.
func (a Algebra) triangulate(m Matrix) (Matrix, []reflection) {
	a.spend(2, m.Rows, m.Columns, min(m.Rows, m.Columns))
	a.Next()
	columns := a.Generate(m.Columns, m.Rows, func(j, i int) cell { return m.At(i, j) })
	var reflections []reflection
	for k := range min(m.Rows-1, m.Columns) {
		x := columns.Row(k)[k:]
		if allZero(x[1:]) {
			continue
		}
		norm := a.Apply(squareRoot, a.Dot(x, x))
		signed := a.Select(a.Neg(x[0]), a.Neg(norm), norm)
		r := reflection{v: slices.Clone(x)}
		r.v[0] = a.Add(x[0], signed)
		r.h = a.Select(norm, a.Mul(signed, r.v[0]), trace.Number(1))
		clear(x)
		x[0] = a.Neg(signed)
		for j := k + 1; j < m.Columns; j++ {
			a.reflect(r, columns.Row(j))
		}
		reflections = append(reflections, r)
	}
	return columns.Transposed(), reflections
}

// reflectAll applies the reflections in turn to each column of b.
func (a Algebra) reflectAll(reflections []reflection, b Matrix) Matrix {
	a.spend(2, b.Rows, b.Columns, len(reflections))
	a.Next()
	columns := a.Generate(b.Columns, b.Rows, func(j, i int) cell { return b.At(i, j) })
	for j := range columns.Rows {
		for _, r := range reflections {
			a.reflect(r, columns.Row(j))
		}
	}
	return columns.Transposed()
}

// Solve returns m⁻¹b for a square m.
func (a Algebra) Solve(m, b Matrix) Matrix {
	if m.isLower() {
		return a.SolveLower(m, b)
	}
	r, reflections := a.triangulate(m)
	return a.SolveUpper(r, a.reflectAll(reflections, b))
}

// DeterminantFactors returns numbers whose product is the determinant.
func (a Algebra) DeterminantFactors(m Matrix) []cell {
	if m.isLower() {
		return m.Diagonal()
	}
	r, reflections := a.triangulate(m)
	return append(r.Diagonal(), trace.Number(float64(1-len(reflections)%2*2)))
}

// QR returns the first size columns of Q and rows of R, where m = Q·R and R's diagonal is not negative.
func (a Algebra) QR(m Matrix, size int) (q, r Matrix) {
	full, reflections := a.triangulate(m)
	slices.Reverse(reflections)
	signs := slices.Repeat([]cell{trace.Number(1)}, size)
	for i, x := range full.Diagonal() {
		signs[i] = a.Select(a.Neg(x), trace.Number(-1), signs[i])
	}
	q = a.Zeros(m.Rows, size)
	for i, sign := range signs {
		q.Set(i, i, sign)
	}
	return a.reflectAll(reflections, q), a.Generate(size, m.Columns, func(i, j int) cell { return a.Scaled(signs[i], full.At(i, j)) })
}
