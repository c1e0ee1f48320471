package stan

import (
	"strings"

	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// promotions is the number of integers that become reals if v is passed as t, or −1 if it cannot be.
// A member of an array of tuples has some outer axes.
func promotions(t *syntax.Type, v value, outer int) int {
	switch {
	case kindOf(t) != v.kind || outer+len(t.ArraySizes) != v.arrayRank() || t.Name == "int" && !v.integer:
		return -1
	case v.kind == tupleKind:
		return allPromotions(t.Members, *v.members, len(v.dims))
	case t.Name != "int" && v.integer:
		return 1
	}
	return 0
}

func allPromotions(types []*syntax.Type, values []value, outer int) int {
	if len(types) != len(values) {
		return -1
	}
	total := 0
	for i, t := range types {
		n := promotions(t, values[i], outer)
		if total += n; n < 0 {
			return -1
		}
	}
	return total
}

// promoted returns v as a value of type t.
func promoted(t *syntax.Type, v value) value { return v.widened(outlineOfType(t)) }

// overload returns the program's function of that name that fits best, or nil.
func (in *interpreter) overload(name string, args []value) *syntax.Function {
	var best *syntax.Function
	least := 0
	for _, f := range in.functions[name] {
		types := make([]*syntax.Type, 0, 8)
		for _, argument := range f.Arguments {
			types = append(types, argument.Type)
		}
		if n := allPromotions(types, args, 0); n >= 0 && (best == nil || n < least) {
			best, least = f, n
		}
	}
	return best
}

// invoke calls one of the program's own functions. A void one gives nil.
func (in *interpreter) invoke(name string, args []value) *value {
	f := in.overload(name, args)
	if f == nil {
		in.fail("%s is not defined for (%s)", name, describe(args))
	}
	in.nest()
	in.spend(16 + f.Slots/4)
	caller, offset, place := in.frame, in.offset, in.Place()
	callee := &frame{variables: make([]*variable, f.Slots), context: trace.Mix(place, 3), function: f}
	in.frame = callee
	for i, argument := range f.Arguments {
		in.define(argument.Target, promoted(argument.Type, args[i])).fixed = true
	}
	in.execute(f.Body)
	in.frame, in.offset = caller, offset
	in.At(place)
	in.nesting--
	if f.Result != nil && callee.result == nil {
		if in.reject("%s ends without returning a value", name); f.Result.ArraySizes != nil || kindOf(f.Result) != scalarKind {
			in.fail("%s ends without returning a value", name)
		}
		result := in.scalar(notANumber)
		result.integer = f.Result.Name == "int"
		return &result
	}
	return callee.result
}

func (in *interpreter) executeReturn(s *syntax.Statement) {
	f := in.frame
	switch {
	case f.function == nil:
		in.fail("return belongs in a function")
	case (s.Value == nil) != (f.function.Result == nil):
		in.fail("a void function returns nothing, and any other returns a value")
	case s.Value != nil:
		v := in.evaluate(s.Value)
		if in.offset = s.Offset; promotions(f.function.Result, v, 0) < 0 {
			in.fail("%s returns the type %s, not %v", f.function.Name, f.function.Result.Name, v.shape)
		}
		if in.guards > 0 { // the condition's writes will be undone
			v = v.clone()
		}
		f.result = new(promoted(f.function.Result, v))
	}
	f.skip, f.stop, f.returned = one, one, one
}

func describe(args []value) string {
	names := make([]string, len(args))
	for i, arg := range args {
		if names[i] = arg.shape.String(); arg.isScalar() && arg.integer {
			names[i] = "an integer"
		}
	}
	return strings.Join(names, ", ")
}
