package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/matrix"
)

func init() {
	addSizes()
	addMakers()
	addSlices()
	addConversions()
}

func addSizes() {
	measure := func(name, signature string, f func(v value) int) {
		group("Sizes").add(name, signature, func(in *interpreter, x []value) value {
			in.work -= len(x[0].cells) / 4 // it reads no cell
			return in.integer(number(f(x[0])))
		})
	}
	measure("num_elements", "any", func(v value) int { return len(v.cells) })
	measure("rows", "vector|row|matrix", func(v value) int { return v.matrix().Rows })
	measure("cols", "vector|row|matrix", func(v value) int { return v.matrix().Columns })
	measure("size", "any|tuples", func(v value) int {
		if v.arrayRank() > 0 {
			return v.dims[0]
		}
		return len(v.cells)
	})
	group("Sizes").add("dims", "any", func(_ *interpreter, x []value) value { // CmdStan gives a vector both its rows and its columns
		switch v := x[0]; v.kind {
		case vectorKind:
			return integersOf(slices.Concat(v.dims, []int{1}))
		case rowKind:
			return integersOf(slices.Insert(slices.Clone(v.dims), v.arrayRank(), 1))
		}
		return integersOf(x[0].dims)
	})
}

func (in *interpreter) sizes(args []value) []int {
	dims := make([]int, len(args))
	for i, arg := range args {
		in.mustBeInteger(arg, "a size")
		dims[i] = in.size(arg.cells[0])
	}
	return dims
}

func addMakers() {
	g := group("Making containers")
	repeat := func(k kind) func(*interpreter, []value) value {
		return func(in *interpreter, x []value) value {
			s := shape{k | x[0].kind, x[0].integer && k == scalarKind, append(in.sizes(x[1:]), x[0].dims...)}
			return in.generate(s, func(i int) cell { return x[0].cells[i%len(x[0].cells)] })
		}
	}
	for _, signature := range []string{"any real", "any real real", "any real real real"} {
		g.add("rep_array", signature, repeat(scalarKind))
	}
	g.add("rep_vector", "real real", repeat(vectorKind))
	g.add("rep_row_vector", "real real", repeat(rowKind))
	g.add("rep_matrix", "real real real", repeat(matrixKind))
	g.add("rep_matrix", "row real", repeat(matrixKind))
	g.add("rep_matrix", "vector real", func(in *interpreter, x []value) value { return repeat(matrixKind)(in, x).transposed() })
	g.add("identity_matrix", "real", func(in *interpreter, x []value) value { return matrixOf(in.Identity(in.sizes(x)[0])) })
	g.add("uniform_simplex", "real", func(in *interpreter, x []value) value {
		share := in.Div(one, x[0].cells[0])
		return in.generate(shape{kind: vectorKind, dims: in.sizes(x)}, func(int) cell { return share })
	})

	for suffix, s := range map[string]shape{"vector": {kind: vectorKind}, "row_vector": {kind: rowKind}, "array": {}, "int_array": {integer: true}} {
		fill := func(prefix, signature string, f func(in *interpreter, x []value, i, n int) cell) {
			g.add(prefix+suffix, signature, func(in *interpreter, x []value) value {
				dims := in.sizes(x[:1])
				return in.generate(shape{s.kind, s.integer, dims}, func(i int) cell { return f(in, x, i, dims[0]) })
			})
		}
		fill("zeros_", "real", func(*interpreter, []value, int, int) cell { return 0 })
		fill("ones_", "real", func(*interpreter, []value, int, int) cell { return one })
		fill("one_hot_", "real real", func(in *interpreter, x []value, i, n int) cell {
			return truth(i == in.within(in.whole(x[1].cells[0], "the index"), n))
		})
		if s.integer {
			fill("linspaced_", "real real real", linspacedInteger)
			continue
		}
		fill("linspaced_", "real real real", func(in *interpreter, x []value, i, n int) cell { // of size 1, it is high
			low, high := x[1].cells[0], x[2].cells[0]
			return in.Sub(high, in.Div(in.Mul(in.Sub(high, low), number(n-1-i)), number(max(n-1, 1))))
		})
	}
}

// linspacedInteger keeps the spacing even, by lowering the end or by repeating numbers.
func linspacedInteger(in *interpreter, x []value, i, n int) cell {
	low, high := in.whole(x[1].cells[0], "the start"), in.whole(x[2].cells[0], "the end")
	switch count := high - low + 1; {
	case count < 1:
		in.fail("the end %d is below the start %d", high, low)
	case n == 1:
		return number(high)
	case count < n:
		return number(low + i/((n+count-1)/count))
	}
	return number(low + i*((high-low)/(n-1)))
}

func addSlices() {
	g := group("Slices and joins")
	whole := func(in *interpreter, v value) int { return in.whole(v.cells[0], "the index") }
	single := func(in *interpreter, v value, size int) axisIndex {
		return axisIndex{position: in.within(whole(in, v), size)}
	}
	run := func(in *interpreter, first int, length value, size int) axisIndex {
		return in.span(first, first+in.size(length.cells[0])-1, size)
	}
	slice := func(name, signature string, indices func(in *interpreter, x []value, dims []int) []axisIndex) {
		g.add(name, signature, func(in *interpreter, x []value) value {
			in.work -= len(x[0].cells) / 4 // it reads only its slice
			return in.choose(x[0].shape, indices(in, x, x[0].dims)).of(x[0])
		})
	}
	slice("head", "list|array real", func(in *interpreter, x []value, dims []int) []axisIndex {
		return []axisIndex{run(in, 1, x[1], dims[0])}
	})
	slice("tail", "list|array real", func(in *interpreter, x []value, dims []int) []axisIndex {
		return []axisIndex{run(in, dims[0]-whole(in, x[1])+1, x[1], dims[0])}
	})
	slice("segment", "list|array real real", func(in *interpreter, x []value, dims []int) []axisIndex {
		return []axisIndex{run(in, whole(in, x[1]), x[2], dims[0])}
	})
	slice("row", "matrix real", func(in *interpreter, x []value, dims []int) []axisIndex {
		return []axisIndex{single(in, x[1], dims[0])}
	})
	slice("col", "matrix real", func(in *interpreter, x []value, dims []int) []axisIndex {
		return []axisIndex{in.span(1, dims[0], dims[0]), single(in, x[1], dims[1])}
	})
	slice("sub_col", "matrix real real real", func(in *interpreter, x []value, dims []int) []axisIndex {
		return []axisIndex{run(in, whole(in, x[1]), x[3], dims[0]), single(in, x[2], dims[1])}
	})
	slice("sub_row", "matrix real real real", func(in *interpreter, x []value, dims []int) []axisIndex {
		return []axisIndex{single(in, x[1], dims[0]), run(in, whole(in, x[2]), x[3], dims[1])}
	})
	slice("block", "matrix real real real real", func(in *interpreter, x []value, dims []int) []axisIndex {
		return []axisIndex{run(in, whole(in, x[1]), x[3], dims[0]), run(in, whole(in, x[2]), x[4], dims[1])}
	})
	slice("reverse", "list|array", func(in *interpreter, _ []value, dims []int) []axisIndex {
		backward := in.span(1, dims[0], dims[0])
		slices.Reverse(backward.list)
		return []axisIndex{backward}
	})

	const joinable = "real|vector|row|matrix real|vector|row|matrix"
	g.add("append_row", joinable, func(in *interpreter, x []value) value { return in.appendRows(x[0], x[1]) })
	g.add("append_col", joinable, func(in *interpreter, x []value) value {
		return in.appendRows(x[0].transposed(), x[1].transposed()).transposed()
	})
	g.add("append_array", "array array", func(in *interpreter, x []value) value {
		a, b := x[0], x[1]
		if a.kind != b.kind || !slices.Equal(a.dims[1:], b.dims[1:]) {
			in.fail("append_array cannot join %v and %v", a.shape, b.shape)
		}
		in.spend(len(a.cells) + len(b.cells))
		return value{shape: shape{a.kind, a.integer && b.integer, append([]int{a.dims[0] + b.dims[0]}, a.dims[1:]...)}, cells: slices.Concat(a.cells, b.cells)}
	})
}

func (in *interpreter) appendRows(a, b value) value {
	top, bottom := a.matrix(), b.matrix()
	in.mustMatch("a join", top.Columns, bottom.Columns)
	in.spend(len(a.cells) + len(b.cells))
	return shaped(a.kind|b.kind|vectorKind, matrix.Matrix{Rows: top.Rows + bottom.Rows, Columns: top.Columns, Cells: slices.Concat(a.cells, b.cells)})
}

func addConversions() {
	g := group("Conversions")
	g.add("to_vector", "list|matrix", func(_ *interpreter, x []value) value { return vectorOf(x[0].columnMajor()) })
	g.add("to_row_vector", "list|matrix", func(_ *interpreter, x []value) value { return listOf(rowKind, x[0].columnMajor()) })
	g.add("to_array_1d", "container", func(_ *interpreter, x []value) value {
		return value{shape: shape{scalarKind, x[0].integer, []int{len(x[0].cells)}}, cells: x[0].columnMajor()}
	})
	g.add("to_array_2d", "matrix", func(_ *interpreter, x []value) value { return value{shape: shape{dims: x[0].dims}, cells: x[0].cells} })
	g.add("to_matrix", "vector|row|matrix", func(_ *interpreter, x []value) value { return matrixOf(x[0].matrix()) })
	g.add("to_matrix", "array", func(in *interpreter, x []value) value {
		if len(x[0].dims) != 2 || x[0].kind == vectorKind {
			in.fail("to_matrix takes an array of rows, not %v", x[0].shape)
		}
		return value{shape: shape{kind: matrixKind, dims: x[0].dims}, cells: x[0].cells}
	})
	reshape := func(in *interpreter, x []value) value {
		dims, cells := in.sizes(x[1:3]), x[0].columnMajor()
		in.spend(dims...)
		in.mustMatch("to_matrix", len(cells), count(dims))
		if len(x) == 3 || in.whole(x[3].cells[0], "the order") != 0 {
			cells = rowMajor(cells, dims[0], dims[1])
		}
		return value{shape: shape{kind: matrixKind, dims: dims}, cells: cells}
	}
	g.add("to_matrix", "list|matrix real real", reshape)
	g.add("to_matrix", "list|matrix real real real", reshape)
}
