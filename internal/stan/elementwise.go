package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/scalar"
)

// commonShape is that of the containers among the arguments, which must agree. A flat array goes with any vector.
func (in *interpreter) commonShape(operation string, args ...value) shape {
	common := shape{integer: true}
	for _, arg := range args {
		integer := common.integer && arg.integer
		switch {
		case arg.kind == tupleKind:
			in.fail("%q does not take a tuple", operation)
		case arg.isScalar():
		case common.isScalar(), common.kind == scalarKind && slices.Equal(common.dims, arg.dims):
			common = arg.shape
		case !slices.Equal(common.dims, arg.dims) || arg.kind != common.kind && arg.kind != scalarKind:
			in.fail("%q cannot combine %v with %v", operation, common, arg.shape)
		}
		common.integer = integer
	}
	return common
}

// applyToEach repeats the numbers among the arguments along the containers.
func (in *interpreter) applyToEach(f *scalar.Function, name string, args ...value) value {
	result := in.allocate(in.commonShape(name, args...))
	result.integer = !in.formula && (f.Integer || result.integer && keepsIntegers[name])
	var buffer [4]cell
	for i := range result.cells {
		cells := buffer[:0]
		for _, arg := range args {
			cells = append(cells, arg.at(i))
		}
		result.cells[i] = in.applyFunction(f, cells...)
	}
	return result
}

func (in *interpreter) applyFunction(f *scalar.Function, args ...cell) cell {
	if f.Build == nil && !in.AllKnown(args) {
		in.fail("%s is supported for data only, and here it depends on a parameter or a draw", f.Name)
	}
	return in.Apply(f, args...)
}

// apply calls one of Stan's functions of numbers.
func (in *interpreter) apply(name string, args ...cell) cell {
	return in.applyFunction(builtin(name, len(args)), args...)
}

// each calls one of Stan's functions on each cell, as a new stage.
func (in *interpreter) each(name string, cells []cell) []cell {
	in.Next()
	return in.applyToEach(builtin(name, 1), name, vectorOf(cells)).cells
}
