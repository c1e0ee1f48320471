package stan

import (
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/law"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// lawFunctions holds the vectorised functions of each univariate law.
var lawFunctions = map[string]func(in *interpreter, args []value) value{}

// A lawForm is the log density, or a log tail, of one law at one outcome.
type lawForm struct {
	name      string
	arguments []law.Argument // the outcome, and then the parameters
	function  *scalar.Function
}

var lawForms = map[string]lawForm{}

func init() {
	for _, l := range law.All() {
		addLawForm(l, densitySuffix(l), l.Outcome, l.LogDensity)
		if l.LogCDF == nil {
			continue
		}
		addLawForm(l, "_lccdf", law.Real, l.LogCCDF)
		addLawForm(l, "_lcdf", law.Real, l.LogCDF)
		lawFunctions[l.Name+"_cdf"] = func(in *interpreter, args []value) value {
			return in.scalar(in.apply("exp", lawFunctions[l.Name+"_lcdf"](in, args).cells[0]))
		}
	}
}

func densitySuffix(l *law.Law) string {
	if l.Discrete {
		return "_lpmf"
	}
	return "_lpdf"
}

func addLawForm(l *law.Law, suffix string, outcome law.Domain, build func(y *node, p []*node) *node) {
	f := lawForm{name: l.Name + suffix, arguments: append([]law.Argument{{Name: "outcome", Domain: outcome}}, l.Parameters...)}
	f.function = trace.Define(func(x []*node) *node {
		result := build(x[0], x[1:])
		for i, argument := range f.arguments {
			if !x[i].IsConstant() {
				result = result.Add(outside(argument.Domain, x[i]))
			}
		}
		return result
	}, nil)
	lawForms[f.name] = f
	lawFunctions[f.name] = func(in *interpreter, args []value) value { return in.scalar(in.Sum(in.lawTerms(f, args))) }
}

// outside is 0 within the domain. Elsewhere it is NaN, which no mixture hides, as Stan rejects the whole draw.
func outside(domain law.Domain, x *node) *node {
	low, high, open := domain.Bounds()
	penalty, refused := x.Number(0), x.Number(math.NaN())
	for _, margin := range []struct {
		bound float64
		room  func() *node
	}{{low, func() *node { return x.Plus(-low) }}, {high, func() *node { return x.Neg().Plus(high) }}} {
		switch {
		case math.IsInf(margin.bound, 0):
		case open:
			penalty = margin.room().Select(penalty, refused)
		default:
			penalty = margin.room().Neg().Select(refused, penalty)
		}
	}
	return penalty
}

// commonLength is that of the containers among some vectorised arguments, or 1.
func (in *interpreter) commonLength(name string, args []value) int {
	length := -1
	for _, arg := range args {
		switch {
		case arg.isScalar():
		case !arg.isList():
			in.fail("%s takes numbers, vectors and flat arrays, not %v; to_vector flattens a matrix", name, arg.shape)
		case length >= 0:
			in.mustMatch(name, length, len(arg.cells))
		default:
			length = len(arg.cells)
		}
	}
	if length < 0 {
		return 1
	}
	return length
}

// lawTerms returns the form's value at each element.
func (in *interpreter) lawTerms(f lawForm, args []value) []cell {
	if len(args) != len(f.arguments) {
		in.fail("%s has %s with its outcome, and takes %d", f.name, fault.Count(len(args), "argument"), len(f.arguments))
	}
	length := in.commonLength(f.name, args)
	for i, argument := range f.arguments {
		if !in.admits(f.name, argument, args[i]) {
			return slices.Repeat([]cell{notANumber}, length)
		}
	}
	in.spend(length, len(args))
	var buffer [6]cell
	return mapped(length, func(i int) cell {
		cells := buffer[:0]
		for _, arg := range args {
			cells = append(cells, arg.at(i))
		}
		return in.Apply(f.function, cells...)
	})
}

// admits checks the known cells of an argument against its domain.
func (in *interpreter) admits(name string, argument law.Argument, v value) bool {
	low, high, open := argument.Domain.Bounds()
	for i, c := range v.cells {
		x, known := in.Known(c)
		whole := !argument.Domain.IsWhole() || v.integer || known && x == math.Trunc(x)
		if !known && whole || whole && (low < x && x < high || !open && low <= x && x <= high) {
			continue
		}
		subject := fmt.Sprintf("%s's argument %s%s", name, argument.Name, subscript(v.dims, i))
		switch {
		case !whole:
			in.fail("%s must be an integer", subject)
		case math.IsNaN(x):
			in.reject("%s is not a number: it may never have been assigned", subject)
		case open:
			in.reject("%s is %g, outside (%g, %g)", subject, x, low, high)
		default:
			in.reject("%s is %g, outside [%g, %g]", subject, x, low, high)
		}
		return false
	}
	return true
}

// logMass is log(F(b) − F(a)) from log F(a), log F(b) and their complements. It subtracts in the smaller tail.
var logMass = trace.Define(func(x []*node) *node {
	return x[0].Sub(x[2]).Select(scalar.LogDiffExp(x[2], x[3]), scalar.LogDiffExp(x[1], x[0]))
}, nil)
