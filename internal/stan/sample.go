package stan

import (
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// sample runs y ~ name(…). It keeps every constant, as target += does.
func (in *interpreter) sample(s *syntax.Statement) {
	in.offset = s.Value.Offset
	density := in.densityOf(s.Value.Text)
	args := append([]value{in.evaluate(s.Target)}, in.evaluateAll(s.Value.Args)...)
	in.at(s.Value.Offset)
	in.increment(in.call(density, args...))
	if s.Args != nil {
		in.truncate(s, args, strings.HasSuffix(density, "_lpmf") || !strings.HasSuffix(density, "_lpdf") && args[0].integer)
	}
}

func (in *interpreter) densityOf(name string) string {
	for _, density := range []string{name + "_lpdf", name + "_lpmf"} {
		if in.exists(density) {
			return density
		}
	}
	if in.functions[name+"_log"] != nil {
		return name + "_log"
	}
	var known []string
	for _, function := range builtinNames() {
		if strings.HasSuffix(function, "_lpdf") || strings.HasSuffix(function, "_lpmf") {
			known = append(known, function[:len(function)-len("_lpdf")])
		}
	}
	in.failIfUnsupported(name + "_lpdf")
	in.fail("unknown or unsupported distribution %.40q%s", name, fault.Suggest(name, known))
	panic("unreachable")
}

// truncate confines the outcome to its bounds, and divides by the mass between them.
func (in *interpreter) truncate(s *syntax.Statement, args []value, discrete bool) {
	outcome, parameters := args[0], args[1:]
	var bounds [2]*value
	for i, operator := range []string{">=", "<="} {
		if s.Args[i] == nil {
			continue
		}
		bound := in.evaluateScalar(s.Args[i], "a truncation's bound")
		if math.IsInf(bound.cells[0].Float(), 2*i-1) {
			continue
		}
		for k, holds := range in.compareEach(outcome.cells, operator, bound.cells[0]) {
			if !in.require(holds) {
				in.reject("the outcome%s is %g, outside its truncation", subscript(outcome.dims, k), outcome.cells[k].Float())
			}
		}
		if bounds[i] = &bound; i == 0 && discrete { // P(Y ≥ a) = P(Y > a − 1)
			bound = in.binary("-", bound, in.integer(one))
		}
	}

	in.at(s.Value.Offset)
	tailName := func(suffix string) string { return in.modernName(s.Value.Text + suffix) }
	tail := func(suffix string, bound *value) []cell {
		in.Next()
		name, all := tailName(suffix), append([]value{*bound}, parameters...)
		if f, builtin := lawForms[name]; builtin && in.functions[name] == nil {
			return in.lawTerms(f, all)
		} else if !in.exists(name) {
			in.fail("this truncation needs the function %s, which is not defined or not supported", name)
		}
		return in.call(name, all...).cells
	}
	var masses []cell
	switch lower, upper := bounds[0], bounds[1]; {
	case lower == nil && upper == nil:
		return
	case upper == nil:
		masses = tail("_lccdf", lower)
	case lower == nil:
		masses = tail("_lcdf", upper)
	case in.functions[tailName("_lcdf")] != nil:
		whole := parameters
		masses = mapped(in.commonLength(s.Value.Text, whole), func(i int) cell { // Stan passes containers element by element
			parameters = slices.Clone(whole)
			for k, p := range whole {
				if !p.isScalar() {
					parameters[k] = p.element(i)
				}
			}
			in.at(s.Value.Offset)
			return in.apply("log_diff_exp", in.Sum(tail("_lcdf", upper)), in.Sum(tail("_lcdf", lower)))
		})
		parameters = whole
	default:
		a, b, c, d := tail("_lcdf", lower), tail("_lcdf", upper), tail("_lccdf", lower), tail("_lccdf", upper)
		masses = mapped(len(a), func(i int) cell { return in.Apply(logMass, a[i], b[i], c[i], d[i]) })
	}
	// Where every parameter is a number, the one mass serves each outcome.
	repeats := 1
	if allScalar(parameters) {
		repeats = len(outcome.cells)
	}
	in.Next()
	in.increment(in.scalar(in.Mul(number(-repeats), in.Sum(masses))))
}

func allScalar(values []value) bool {
	for _, v := range values {
		if !v.isScalar() {
			return false
		}
	}
	return true
}
