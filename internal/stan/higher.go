package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/syntax"
)

// higherOrder holds the functions whose first argument is one of the program's own.
var higherOrder map[string]func(in *interpreter, e *syntax.Expr) value

func init() {
	higherOrder = map[string]func(*interpreter, *syntax.Expr) value{"reduce_sum": reduceSum, "reduce_sum_static": reduceSum, "map_rect": mapRect}
	group("Functions of a program").add("target get_lp", "", func(in *interpreter, _ []value) value { return in.scalar(in.Sum(in.target)) })
}

// functionAndArguments returns the name of the function, and the values of the other arguments.
func (in *interpreter) functionAndArguments(e *syntax.Expr, least int) (string, []value) {
	if in.offset = e.Offset; len(e.Args) <= least || in.functions[in.modernName(e.Args[0].Text)] == nil && in.functions[e.Args[0].Text] == nil {
		in.fail("%s takes one of the program's functions, and at least %d more arguments", e.Text, least)
	}
	args := in.evaluateAll(e.Args[1:])
	if in.at(e.Offset); in.functions[e.Args[0].Text] != nil {
		return e.Args[0].Text, args
	}
	return in.modernName(e.Args[0].Text), args
}

// reduceSum takes the whole array as one slice.
func reduceSum(in *interpreter, e *syntax.Expr) value {
	name, args := in.functionAndArguments(e, 2)
	switch {
	case args[0].arrayRank() == 0:
		in.fail("%s slices an array, not %v", e.Text, args[0].shape)
	case args[0].dims[0] == 0:
		return in.scalar(0)
	}
	return in.call(name, slices.Concat([]value{args[0], in.integer(one), in.integer(number(args[0].dims[0]))}, args[2:])...)
}

func mapRect(in *interpreter, e *syntax.Expr) value {
	name, args := in.functionAndArguments(e, 4)
	if slices.ContainsFunc(args[1:], func(v value) bool { return v.arrayRank() == 0 || v.dims[0] != args[1].dims[0] }) || len(args) != 4 {
		in.fail("map_rect takes a function, a vector and three arrays of one size")
	}
	var cells []cell
	for job := range args[1].dims[0] {
		cells = append(cells, in.call(name, args[0], args[1].element(job), args[2].element(job), args[3].element(job)).cells...)
	}
	return vectorOf(cells)
}
