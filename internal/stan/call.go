package stan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// A form is one of a library function's signatures.
type form struct {
	group     string
	signature string // the types of its arguments, from accepts; | separates choices
	fits      []func(value) bool
	call      func(in *interpreter, x []value) value
}

// library holds the functions of containers. Those of numbers are in package scalar.
var library = map[string][]form{}

var accepts = map[string]func(value) bool{
	"real":      func(v value) bool { return v.isScalar() },
	"vector":    func(v value) bool { return v.is(vectorKind) },
	"row":       func(v value) bool { return v.is(rowKind) },
	"matrix":    func(v value) bool { return v.is(matrixKind) },
	"square":    func(v value) bool { return v.is(matrixKind) && v.dims[0] == v.dims[1] },
	"list":      func(v value) bool { return v.isList() },
	"reals":     func(v value) bool { return v.isScalar() || v.isList() },
	"vectors":   func(v value) bool { return v.kind.axes() == 1 && v.arrayRank() <= 1 },
	"array":     func(v value) bool { return v.arrayRank() > 0 && v.kind != tupleKind },
	"columns":   func(v value) bool { return v.kind == vectorKind },
	"matrices":  func(v value) bool { return v.kind == matrixKind },
	"tuples":    func(v value) bool { return v.arrayRank() > 0 && v.kind == tupleKind },
	"container": func(v value) bool { return len(v.dims) > 0 && v.kind != tupleKind },
	"any":       func(v value) bool { return v.kind != tupleKind },
}

// A group adds functions to the library, under a heading for the docs.
type group string

func (g group) add(names, signature string, call func(in *interpreter, x []value) value) {
	f := form{group: string(g), signature: signature, call: call}
	for _, argument := range strings.Fields(signature) {
		var choices []func(value) bool
		for choice := range strings.SplitSeq(argument, "|") {
			choices = append(choices, accepts[choice])
		}
		f.fits = append(f.fits, func(v value) bool {
			return slices.ContainsFunc(choices, func(accept func(value) bool) bool { return accept(v) })
		})
	}
	for _, name := range strings.Fields(names) {
		library[name] = append(library[name], f)
	}
}

func (f form) takes(args []value) bool {
	return slices.EqualFunc(f.fits, args, func(fits func(value) bool, v value) bool { return fits(v) })
}

// scalars holds the functions of numbers by name.
var scalars = func() map[string][]*scalar.Function {
	byName := map[string][]*scalar.Function{}
	for _, f := range scalar.All() {
		byName[f.Name] = append(byName[f.Name], f)
	}
	return byName
}()

func builtin(name string, arity int) *scalar.Function {
	for _, f := range scalars[name] {
		if f.Arity == arity {
			return f
		}
	}
	return nil
}

// exists reports whether a function of that name is the program's own or is supported.
func (in *interpreter) exists(name string) bool {
	return in.functions[name] != nil || library[name] != nil || scalars[name] != nil || lawFunctions[name] != nil
}

func (in *interpreter) evaluateCall(e *syntax.Expr) value {
	name := e.Text
	if !in.exists(name) {
		if name = in.modernName(name); higherOrder[name] != nil {
			return higherOrder[name](in, e)
		} else if !in.exists(name) {
			in.offset = e.Offset
			in.failUnknown(e.Text)
		}
	}
	args := in.evaluateAll(e.Args)
	in.at(e.Offset)
	return in.call(name, args...)
}

// call applies a function that exists.
func (in *interpreter) call(name string, args ...value) value {
	if in.functions[name] != nil && (in.overload(name, args) != nil || library[name] == nil && scalars[name] == nil && lawFunctions[name] == nil) {
		result := in.invoke(name, args)
		if result == nil {
			in.fail("%s is void, and has no value", name)
		}
		return *result
	}
	return in.callBuiltin(name, args...)
}

func (in *interpreter) callBuiltin(name string, args ...value) value {
	for _, f := range library[name] {
		if f.takes(args) {
			for _, arg := range args {
				in.spend(len(arg.cells) / 4)
			}
			return f.call(in, args)
		}
	}
	switch f := builtin(name, len(args)); {
	case name == "pow" && f != nil:
		return in.binary(".^", args[0], args[1])
	case f != nil:
		return in.applyToEach(f, name, args...)
	case lawFunctions[name] != nil:
		return lawFunctions[name](in, args)
	}
	var arities, signatures []string
	for _, f := range scalars[name] {
		arities = append(arities, fmt.Sprint(f.Arity))
	}
	for _, f := range library[name] {
		arities = append(arities, fmt.Sprint(len(f.fits)))
		if len(f.fits) == len(args) {
			signatures = append(signatures, "("+strings.ReplaceAll(strings.ReplaceAll(f.signature, " ", ", "), "|", " or ")+")")
		}
	}
	switch slices.Sort(arities); {
	case signatures == nil:
		in.fail("%s has %s, and takes %s", name, fault.Count(len(args), "argument"), strings.Join(slices.Compact(arities), " or "))
	case in.formula && len(args) == 1 && args[0].isScalar():
		in.fail("%s needs a vector, not a number; give a dimension (--dim) to make x a vector", name)
	}
	in.fail("%s takes %s, not (%s)", name, strings.Join(signatures, " or "), describe(args))
	panic("unreachable")
}

// modernName translates the names that older programs use, and the unnormalised forms, which keep their constants here.
func (in *interpreter) modernName(name string) string {
	if name == "binomial_coefficient_log" {
		return "lchoose"
	}
	for _, suffixes := range [][2]string{
		{"_lupdf", "_lpdf"}, {"_lupmf", "_lpmf"}, {"_ccdf_log", "_lccdf"}, {"_cdf_log", "_lcdf"}, {"_log", "_lpdf"}, {"_log", "_lpmf"},
		{"_lpdf", "_log"}, {"_lpmf", "_log"}, {"_lcdf", "_cdf_log"}, {"_lccdf", "_ccdf_log"},
	} {
		if stem, ok := strings.CutSuffix(name, suffixes[0]); ok && in.exists(stem+suffixes[1]) {
			return stem + suffixes[1]
		}
	}
	return name
}
