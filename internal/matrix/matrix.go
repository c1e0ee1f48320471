// Package matrix is linear algebra on a tape. Nothing here pivots, so each
// routine is one fixed computation whatever the parameters are.
package matrix

import (
	"encoding/binary"

	"github.com/fluidlim/fluidlim/internal/trace"
)

type cell = trace.Real

// A Matrix holds its cells row by row.
type Matrix struct {
	Rows, Columns int
	Cells         []cell
}

// Column returns the cells as one column.
func Column(cells []cell) Matrix { return Matrix{len(cells), 1, cells} }

// At returns a cell, counted from 0.
func (m Matrix) At(i, j int) cell { return m.Cells[i*m.Columns+j] }

// Set changes a cell.
func (m Matrix) Set(i, j int, x cell) { m.Cells[i*m.Columns+j] = x }

// Row shares its cells with m.
func (m Matrix) Row(i int) []cell { return m.Cells[i*m.Columns:][:m.Columns] }

// Transposed shares its cells with m, if that is one row or column.
func (m Matrix) Transposed() Matrix {
	if m.Rows == 1 || m.Columns == 1 {
		return Matrix{m.Columns, m.Rows, m.Cells}
	}
	t := Matrix{m.Columns, m.Rows, make([]cell, len(m.Cells))}
	for k, x := range m.Cells {
		t.Set(k%m.Columns, k/m.Columns, x)
	}
	return t
}

// Diagonal returns the cells on the diagonal.
func (m Matrix) Diagonal() []cell {
	diagonal := make([]cell, min(m.Rows, m.Columns))
	for i := range diagonal {
		diagonal[i] = m.At(i, i)
	}
	return diagonal
}

// Key is equal for matrices that are the same, cell for cell.
func (m Matrix) Key() string {
	key := binary.AppendUvarint(make([]byte, 0, 8+8*len(m.Cells)), uint64(m.Rows))
	for _, x := range m.Cells {
		key = binary.LittleEndian.AppendUint64(key, uint64(x))
	}
	return string(key)
}

// An Algebra computes on a tape. It is for one goroutine.
type Algebra struct {
	*trace.Tape
	spend   func(sizes ...int) // hears of the work to come, and may panic
	factors map[string]Matrix  // Cholesky factors that are known
}

// NewAlgebra returns an algebra that reports the sizes of its work to spend.
func NewAlgebra(t *trace.Tape, spend func(sizes ...int)) Algebra {
	return Algebra{t, spend, map[string]Matrix{}}
}

// Generate returns the matrix whose cells f gives, row by row.
func (a Algebra) Generate(rows, columns int, f func(i, j int) cell) Matrix {
	a.spend(rows, columns)
	m := Matrix{rows, columns, make([]cell, rows*columns)}
	for k := range m.Cells {
		m.Cells[k] = f(k/columns, k%columns)
	}
	return m
}

// Zeros returns a matrix to fill in.
func (a Algebra) Zeros(rows, columns int) Matrix {
	return a.Generate(rows, columns, func(int, int) cell { return 0 })
}

// Symmetric returns the matrix whose lower triangle f gives.
func (a Algebra) Symmetric(size int, f func(i, j int) cell) Matrix {
	m := a.Zeros(size, size)
	for i := range size {
		for j := range i + 1 {
			m.Set(i, j, f(i, j))
			m.Set(j, i, m.At(i, j))
		}
	}
	return m
}

// Lower returns m with zeros above its diagonal.
func (a Algebra) Lower(m Matrix) Matrix {
	return a.Generate(m.Rows, m.Columns, func(i, j int) cell {
		if j > i {
			return 0
		}
		return m.At(i, j)
	})
}

// FromDiagonal returns the square matrix with that diagonal.
func (a Algebra) FromDiagonal(size int, diagonal func(i int) cell) Matrix {
	m := a.Zeros(size, size)
	for i := range size {
		m.Set(i, i, diagonal(i))
	}
	return m
}

// Identity returns the identity matrix.
func (a Algebra) Identity(size int) Matrix {
	return a.FromDiagonal(size, func(int) cell { return trace.Number(1) })
}

// Scaled is x·y, and 0 where either is the number 0.
func (a Algebra) Scaled(x, y cell) cell {
	if x == 0 || y == 0 {
		return 0
	}
	return a.Mul(x, y)
}

// isSparse reports whether zeros are part of m's structure. In data they count only if they are most of it.
func isSparse(m Matrix) bool {
	zeros, numbers := 0, true
	for _, x := range m.Cells {
		if numbers = numbers && x.IsNumber(); x == 0 {
			zeros++
		}
	}
	return zeros > 0 && (!numbers || 2*zeros >= len(m.Cells))
}

// SparseDot is Σ x[i]·y[i] without the terms that have a 0.
func (a Algebra) SparseDot(x, y []cell) cell {
	var left, right []cell
	for i := range x {
		if x[i] != 0 && y[i] != 0 {
			left, right = append(left, x[i]), append(right, y[i])
		}
	}
	return a.Dot(left, right)
}

// Product returns x·y.
func (a Algebra) Product(x, y Matrix) Matrix {
	a.spend(x.Rows, x.Columns, y.Columns)
	a.Next()
	columns, dot := y.Transposed(), a.Dot
	if isSparse(x) || isSparse(y) {
		dot = a.SparseDot
	}
	return a.Generate(x.Rows, y.Columns, func(i, j int) cell { return dot(x.Row(i), columns.Row(j)) })
}

// SymmetricProduct returns x·y, which the caller knows to be symmetric.
func (a Algebra) SymmetricProduct(x, y Matrix) Matrix {
	a.spend(x.Rows, x.Columns, (x.Rows+1)/2)
	a.Next()
	columns := y.Transposed()
	return a.Symmetric(x.Rows, func(i, j int) cell { return a.SparseDot(x.Row(i), columns.Row(j)) })
}
