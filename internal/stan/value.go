package stan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/matrix"
	"github.com/fluidlim/fluidlim/internal/trace"
)

type cell = trace.Real

// A kind is what an array holds, or what a value is. Its bits say which axes it has.
type kind uint8

const (
	scalarKind kind = iota
	vectorKind
	rowKind
	matrixKind
	tupleKind
)

// axes is the number of sizes that the kind has of its own.
func (k kind) axes() int { return int(k&vectorKind + k&rowKind>>1) }

// A shape is a type with its sizes: those of the array, then those of its kind.
type shape struct {
	kind    kind
	integer bool
	dims    []int
}

// A value holds its cells with the last index running fastest. It may share them with a variable.
type value struct {
	shape
	cells   []cell
	members *[]value // of a tuple
}

func (s shape) arrayRank() int    { return len(s.dims) - s.kind.axes() }
func (s shape) isScalar() bool    { return s.kind == scalarKind && len(s.dims) == 0 }
func (s shape) is(k kind) bool    { return s.kind == k && s.arrayRank() == 0 }
func (s shape) isList() bool      { return len(s.dims) == 1 && s.kind != tupleKind }
func (s shape) real() shape       { return shape{s.kind, false, s.dims} }
func (s shape) same(t shape) bool { return s.kind == t.kind && slices.Equal(s.dims, t.dims) }

func count(dims []int) int {
	size := 1
	for _, n := range dims {
		size *= n
	}
	return size
}

func (s shape) String() string {
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.dims[:s.arrayRank()]), "[]"), " ", "×")
	name, own := "number", s.dims[s.arrayRank():]
	switch s.kind {
	case vectorKind:
		name = fmt.Sprint("vector of size ", own[0])
	case rowKind:
		name = fmt.Sprint("row vector of size ", own[0])
	case matrixKind:
		name = fmt.Sprintf("%d×%d matrix", own[0], own[1])
	case tupleKind:
		name = "tuple"
	}
	if sizes == "" {
		return "a " + name
	}
	if s.integer {
		return fmt.Sprintf("an array of size %s (each an integer)", sizes)
	}
	return fmt.Sprintf("an array of size %s (each a %s)", sizes, name)
}

// at returns cell i, or the only cell of a number.
func (v value) at(i int) cell {
	if len(v.dims) == 0 {
		return v.cells[0]
	}
	return v.cells[i]
}

// element returns part i along the first axis.
func (v value) element(i int) value {
	if v.members != nil {
		return v.mapMembers(v.dims[1:], func(_ int, member value) value { return member.element(i) })
	}
	part, size := v.shape, count(v.dims[1:])
	if part.dims = v.dims[1:]; v.arrayRank() == 0 {
		part.kind = map[kind]kind{matrixKind: rowKind}[v.kind]
	}
	return value{shape: part, cells: v.cells[i*size:][:size]}
}

// elements returns the vectors or matrices of an array, or v itself.
func (v value) elements() []value {
	own := v.dims[v.arrayRank():]
	parts, size := make([]value, count(v.dims[:v.arrayRank()])), count(own)
	for i := range parts {
		parts[i] = value{shape: shape{v.kind, v.integer, own}, cells: v.cells[i*size:][:size]}
	}
	return parts
}

// rows lists those of a matrix.
func (v value) rows() []value {
	return value{shape: shape{kind: rowKind, dims: v.dims}, cells: v.cells}.elements()
}

func (v value) clone() value {
	if v.members != nil {
		return v.mapMembers(v.dims, func(_ int, member value) value { return member.clone() })
	}
	v.cells = slices.Clone(v.cells)
	return v
}

func listOf(k kind, cells []cell) value {
	return value{shape: shape{kind: k, dims: []int{len(cells)}}, cells: cells}
}

func vectorOf(cells []cell) value { return listOf(vectorKind, cells) }

func integersOf(numbers []int) value {
	v := listOf(scalarKind, make([]cell, len(numbers)))
	for i, n := range numbers {
		v.cells[i] = trace.Number(float64(n))
	}
	v.integer = true
	return v
}

// matrix views a vector or a flat array as one column, and a row vector as one row.
func (v value) matrix() matrix.Matrix {
	switch v.kind {
	case matrixKind:
		return matrix.Matrix{Rows: v.dims[0], Columns: v.dims[1], Cells: v.cells}
	case rowKind:
		return matrix.Matrix{Rows: 1, Columns: len(v.cells), Cells: v.cells}
	}
	return matrix.Column(v.cells)
}

// shaped returns m as that kind, without the axes that the kind lacks.
func shaped(k kind, m matrix.Matrix) value {
	v := value{shape: shape{kind: k}, cells: m.Cells}
	if k&vectorKind != 0 {
		v.dims = append(v.dims, m.Rows)
	}
	if k&rowKind != 0 {
		v.dims = append(v.dims, m.Columns)
	}
	return v
}

func matrixOf(m matrix.Matrix) value { return shaped(matrixKind, m) }

func (v value) transposed() value {
	return shaped(v.kind&vectorKind<<1|v.kind&rowKind>>1, v.matrix().Transposed())
}

// columnMajor lists the cells of a matrix column by column, and any others as they are.
func (v value) columnMajor() []cell {
	if v.is(matrixKind) {
		return v.matrix().Transposed().Cells
	}
	return v.cells
}

// subscript writes the indices of cell i, such as [2,1].
func subscript(dims []int, i int) string {
	if len(dims) == 0 || count(dims) == 0 {
		return ""
	}
	indices := make([]string, len(dims))
	for axis, size := range slices.Backward(dims) {
		indices[axis], i = fmt.Sprint(i%size+1), i/size
	}
	return "[" + strings.Join(indices, ",") + "]"
}
