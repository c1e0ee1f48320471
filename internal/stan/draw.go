package stan

import (
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/law"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// drawSuffix ends the name of a function that draws a random number.
const drawSuffix = "_rng"

// MaxDraws is the largest number of random numbers in one step.
const MaxDraws = 100_000

func isDiscrete(name string) bool {
	l := law.Find(name)
	return l != nil && l.Discrete || strings.Contains(name, "categorical") || strings.Contains(name, "multinomial") || strings.HasPrefix(name, "ordered_")
}

func init() {
	for _, l := range law.All() {
		if l.Quantile != nil || l.FromNormal != nil || l.QuantileOnData != nil {
			lawFunctions[l.Name+drawSuffix] = newDrawer(l).call
		}
	}
}

// mustDraw refuses a draw anywhere but in the step of a chain.
func (in *interpreter) mustDraw(name string) {
	if in.block == syntax.TransformedData {
		in.fail("%s is not supported in transformed data, where each run of Stan would draw another model: give its result as data", name)
	} else if in.block != syntax.GeneratedQuantities {
		in.fail("%s draws a random number, which only the generated quantities of a chain can do", name)
	}
}

// noise returns a new element of one of the inputs of noise.
func (in *interpreter) noise(input string) cell {
	if in.InputLength(draw.NormalInput)+in.InputLength(draw.UniformInput) >= MaxDraws {
		in.fail("a step draws more random numbers than the limit of %d", MaxDraws)
	}
	return in.Input(input)
}

// A drawer draws from a univariate law.
type drawer struct {
	*law.Law
	input          string
	value, penalty *scalar.Function // of the noise and the parameters, and of the parameters
}

func newDrawer(l *law.Law) drawer {
	d := drawer{Law: l, input: draw.UniformInput, value: trace.Define(func(x []*node) *node { return drawFrom(l, x[0], x[1:]) }, nil)}
	if l.FromNormal != nil {
		d.input = draw.NormalInput
	}
	d.penalty = trace.Define(func(p []*node) *node {
		penalty, refused := p[0].Number(0), p[0].Number(math.NaN())
		for i, parameter := range l.Parameters {
			penalty = penalty.Add(outside(parameter.Domain, p[i]))
		}
		switch l.Name {
		case "uniform":
			return p[1].Sub(p[0]).Select(penalty, refused)
		case "discrete_range":
			return p[0].Sub(p[1]).Select(refused, penalty)
		case "hypergeometric":
			return p[0].Sub(p[1]).Sub(p[2]).Select(refused, penalty)
		}
		return penalty
	}, nil)
	return d
}

// locations has the place of the location among the parameters of each law that has one. Its scale comes next.
var locations = map[string]int{
	"student_t": 1, "cauchy": 0, "double_exponential": 0, "logistic": 0, "gumbel": 0,
	"exp_mod_normal": 0, "skew_normal": 0, "skew_double_exponential": 0, "pareto_type_2": 0,
}

// drawFrom keeps a location and a scale outside the quantile, where a far state would lose the draw's digits.
func drawFrom(l *law.Law, noise *node, p []*node) *node {
	at, located := locations[l.Name]
	switch {
	case l.FromNormal != nil:
		return l.FromNormal(noise, p)
	case l.Name == "uniform":
		return p[0].Add(p[1]).Times(0.5).Add(p[1].Sub(p[0]).Times(0.5).Mul(noise))
	case l.Name == "gamma":
		return draw.From(l, noise, []*node{p[0], noise.Number(1)}).Div(p[1])
	case !located:
		return draw.From(l, noise, p)
	}
	standard := slices.Clone(p)
	standard[at], standard[at+1] = noise.Number(0), noise.Number(1)
	if l.Name == "exp_mod_normal" {
		standard[2] = p[2].Mul(p[1])
	}
	return draw.From(l, noise, standard).Mul(p[at+1]).Add(p[at])
}

// call gives a number if every argument is one, and otherwise an array.
func (d drawer) call(in *interpreter, args []value) value {
	name := d.Name + drawSuffix
	if in.mustDraw(name); len(args) != len(d.Parameters) {
		in.fail("%s has %s, and takes %d", name, fault.Count(len(args), "argument"), len(d.Parameters))
	}
	form, length := shape{integer: d.Discrete}, in.commonLength(name, args)
	if !allScalar(args) {
		form.dims = []int{length}
	}
	for i, parameter := range d.Parameters {
		if !in.admits(name, parameter, args[i]) {
			return in.generate(form, func(int) cell { return notANumber })
		}
	}
	in.spend(length, 4+len(args))
	return in.generate(form, func(i int) cell {
		p := mapped(len(args), func(k int) cell { return args[k].at(i) })
		if len(p) > 0 && !in.AllKnown(p) {
			in.target = append(in.target, in.Apply(d.penalty, p...))
		} else if len(p) > 1 && in.Apply(d.penalty, p...) != 0 {
			in.reject("the arguments of %s leave nothing to draw", name)
			return notANumber
		}
		return in.Apply(d.value, append([]cell{in.noise(d.input)}, p...)...)
	})
}

// draw takes one number from a univariate law.
func (in *interpreter) draw(name string, parameters ...cell) cell {
	args := make([]value, len(parameters))
	for i, parameter := range parameters {
		args[i] = in.scalar(parameter)
		args[i].integer = law.Find(name).Parameters[i].Domain.IsWhole()
	}
	return lawFunctions[name+drawSuffix](in, args).cells[0]
}

// Rounding makes jumps that no gradient or increment of a log density shows, so only a chain's step may round what varies.
func init() {
	for _, name := range []string{"floor", "ceil", "round", "trunc", "to_int"} {
		onData := builtin(name, 1)
		anywhere := *onData
		anywhere.Build = func(_ *graph.Graph, x []*node) *node {
			return draw.Rounded(func(x float64) float64 { return onData.OnData([]float64{x}) }, x[0])
		}
		group(onData.Group).add(name, "any", func(in *interpreter, x []value) value {
			if in.block == syntax.GeneratedQuantities {
				return in.applyToEach(&anywhere, name, x...)
			}
			return in.applyToEach(onData, name, x...)
		})
		if name == "trunc" { // which is left only the quotients of integers
			quotient := anywhere
			quotient.Integer, scalars[name] = true, []*scalar.Function{&quotient}
		}
	}
}
