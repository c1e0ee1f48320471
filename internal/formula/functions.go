package formula

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// A function builds the value of a call.
type function func(c *compiler, e *syntax.Expr, args []Value) Value

// overloads holds a function's forms by their number of arguments.
type overloads map[int]function

var functions = map[string]overloads{
	"pi":                constant((*graph.Graph).Pi),
	"e":                 constant(func(g *graph.Graph) *node { return g.Number(1).Exp() }),
	"sqrt2":             constant(func(g *graph.Graph) *node { return g.Number(2).Sqrt() }),
	"negative_infinity": constant(func(g *graph.Graph) *node { return g.Number(math.Inf(-1)) }),

	"abs": unary((*node).Abs), "fabs": unary((*node).Abs),
	"sqrt": unary((*node).Sqrt), "square": unary((*node).Square),
	"cbrt": unary(func(x *node) *node {
		return odd(x, func(a *node) *node { return a.Pow(x.Graph().Exact(big.NewRat(1, 3))) })
	}),
	"inv":        unary((*node).Inverse),
	"inv_sqrt":   unary(func(x *node) *node { return x.Sqrt().Inverse() }),
	"inv_square": unary(func(x *node) *node { return x.Square().Inverse() }),
	"pow":        binary((*node).Pow),
	"hypot":      binary(func(x, y *node) *node { return x.Square().Add(y.Square()).Sqrt() }),
	"fmax":       binary(fmax), "fmin": binary(fmin),
	"fdim": binary(func(x, y *node) *node { return x.Sub(y).Larger(x.Number(0)) }),
	"fma":  ternary(func(x, y, z *node) *node { return x.Mul(y).Add(z) }),
	"step": unary(func(x *node) *node { return not(indicator(x.Neg())) }),

	"exp": unary((*node).Exp), "expm1": unary((*node).Expm1),
	"exp2": unary(func(x *node) *node { return x.Number(2).Pow(x) }),
	"log":  unary((*node).Log), "log1p": unary((*node).Log1p),
	"log2":            unary(func(x *node) *node { return x.Log().Div(x.Number(2).Log()) }),
	"log10":           unary(func(x *node) *node { return x.Log().Div(x.Number(10).Log()) }),
	"log1m":           unary(log1m),
	"log1p_exp":       unary((*node).Softplus),
	"log1m_exp":       unary(log1mExp),
	"log_diff_exp":    binary(func(x, y *node) *node { return x.Add(log1mExp(y.Sub(x))) }),
	"log_mix":         ternary(func(p, x, y *node) *node { return p.Log().Add(x).LogAddExp(log1m(p).Add(y)) }),
	"lmultiply":       binary(func(x, y *node) *node { return x.Abs().Select(x.Mul(y.Log()), x) }),
	"logit":           unary(func(p *node) *node { return p.Log().Sub(log1m(p)) }),
	"inv_logit":       unary((*node).Logistic),
	"log_inv_logit":   unary(func(x *node) *node { return x.Neg().Softplus().Neg() }),
	"log1m_inv_logit": unary(func(x *node) *node { return x.Softplus().Neg() }),

	"sin": unary(sin), "cos": unary(cos), "atan": unary(atan),
	"tan":   unary(func(x *node) *node { return sin(x).Div(cos(x)) }),
	"asin":  unary(asin),
	"acos":  unary(func(x *node) *node { return x.Graph().Pi().Times(0.5).Sub(asin(x)) }),
	"sinh":  unary(func(x *node) *node { return x.Expm1().Sub(x.Neg().Expm1()).Times(0.5) }),
	"cosh":  unary(func(x *node) *node { return x.Exp().Add(x.Neg().Exp()).Times(0.5) }),
	"tanh":  unary(tanh),
	"asinh": unary(func(x *node) *node { return odd(x, asinhOfPositive) }),
	"acosh": unary(func(x *node) *node { return x.Add(x.Square().Plus(-1).Sqrt()).Log() }),
	"atanh": unary(func(x *node) *node { return x.Log1p().Sub(log1m(x)).Times(0.5) }),

	"lgamma": unary(logGamma), "tgamma": unary(gamma),
	"lbeta": binary(func(a, b *node) *node { return logGamma(a).Add(logGamma(b)).Sub(logGamma(a.Add(b))) }),
	"erfc":  unary(erfc),
	"erf":   unary(func(x *node) *node { return erfc(x).Neg().Plus(1) }),
	"Phi":   unary(func(x *node) *node { return erfc(x.Neg().Div(x.Number(2).Sqrt())).Times(0.5) }),

	"sum": reduction((*node).Sum), "mean": reduction(mean),
	"prod":     reduction(func(x *node) *node { return x.Fold((*node).Mul) }),
	"variance": reduction(variance),
	"sd":       reduction(func(x *node) *node { return variance(x).Sqrt() }),
	"dot_self": reduction(dotSelf),
	"norm1":    reduction(func(x *node) *node { return x.Abs().Sum() }),
	"norm2":    reduction(func(x *node) *node { return dotSelf(x).Sqrt() }),
	"size":     reduction(size), "num_elements": reduction(size),
	"max": folding(fmax), "min": folding(fmin), "log_sum_exp": folding((*node).LogAddExp),

	"dot_product":      pairing(func(x, y *node) *node { return x.Mul(y).Sum() }),
	"squared_distance": pairing(func(x, y *node) *node { return dotSelf(x.Sub(y)) }),
	"distance":         pairing(func(x, y *node) *node { return dotSelf(x.Sub(y)).Sqrt() }),

	"head": {2: head}, "tail": {2: tail}, "segment": {3: segment}, "quad_form": {2: quadForm},
	"rep_vector": {2: repVector}, "linspaced_vector": {3: linspacedVector},
}

// FunctionNames lists the functions that a formula may call.
func FunctionNames() []string { return slices.Sorted(maps.Keys(functions)) }

// foreignNames maps what other languages call a function to what Stan does.
var foreignNames = map[string]string{
	"ln": "log", "logaddexp": "log_sum_exp", "logsumexp": "log_sum_exp", "softplus": "log1p_exp",
	"sigmoid": "inv_logit", "expit": "inv_logit", "plogis": "inv_logit", "pnorm": "Phi", "arctan": "atan",
	"gammaln": "lgamma", "gamma": "tgamma", "norm": "norm2",
}

func (c *compiler) call(e *syntax.Expr) Value {
	forms, ok := functions[e.Text]
	if !ok {
		hint := fault.Suggest(e.Text, FunctionNames())
		if name, ok := foreignNames[e.Text]; ok {
			hint = fault.Suggest(name, []string{name})
		} else if _, ok := c.scope[e.Text]; ok {
			hint = `; a product needs "*"`
		} else if strings.HasSuffix(e.Text, "pdf") {
			hint = "; a formula has no named distributions, so write the density out"
		}
		syntax.Fail(e.Offset, "unknown function %.40q%s", e.Text, hint)
	}
	form, ok := forms[len(e.Args)]
	if !ok {
		counts := strings.ReplaceAll(strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(forms))), "[]"), " ", " or ")
		syntax.Fail(e.Offset, "%s has %s, and takes %s", e.Text, fault.Count(len(e.Args), "argument"), counts)
	}
	return form(c, e, c.values(e.Args))
}

func constant(f func(*graph.Graph) *node) overloads {
	return overloads{0: func(c *compiler, _ *syntax.Expr, _ []Value) Value { return Scalar(f(c.graph)) }}
}

func onElements(arity int, f func([]*node) *node) overloads {
	return overloads{arity: func(_ *compiler, e *syntax.Expr, args []Value) Value { return elementwise(e, args, f) }}
}

func unary(f func(x *node) *node) overloads {
	return onElements(1, func(x []*node) *node { return f(x[0]) })
}

func binary(f func(x, y *node) *node) overloads {
	return onElements(2, func(x []*node) *node { return f(x[0], x[1]) })
}

func ternary(f func(x, y, z *node) *node) overloads {
	return onElements(3, func(x []*node) *node { return f(x[0], x[1], x[2]) })
}
