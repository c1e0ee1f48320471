package formula

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	scalars "github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// A function builds the value of a call.
type function func(c *compiler, e *syntax.Expr, args []Value) Value

// overloads holds a function's forms by their number of arguments.
type overloads map[int]function

// scalarNames lists the elementwise functions that a formula may call, by their number of arguments.
var scalarNames = [...]string{
	"pi e sqrt2 negative_infinity",
	`abs fabs sqrt square cbrt inv inv_sqrt inv_square step exp expm1 exp2 log log1p log2 log10 log1m log1p_exp log1m_exp
	logit inv_logit log_inv_logit log1m_inv_logit sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
	lgamma tgamma erf erfc Phi`,
	"pow hypot fmax fmin fdim log_diff_exp lmultiply lbeta",
	"fma log_mix",
}

func withScalars(table map[string]overloads) map[string]overloads {
	for arity, names := range scalarNames {
		for _, name := range strings.Fields(names) {
			build := scalars.Find(name, arity).Build
			table[name] = overloads{arity: func(c *compiler, e *syntax.Expr, args []Value) Value {
				if arity == 0 {
					return Scalar(build(c.graph, nil))
				}
				return elementwise(e, args, func(x []*node) *node { return build(c.graph, x) })
			}}
		}
	}
	return table
}

var functions = withScalars(map[string]overloads{
	"sum": reduction((*node).Sum), "mean": reduction(mean),
	"prod":     reduction(func(x *node) *node { return x.Fold((*node).Mul) }),
	"variance": reduction(variance),
	"sd":       reduction(func(x *node) *node { return variance(x).Sqrt() }),
	"dot_self": reduction(dotSelf),
	"norm1":    reduction(func(x *node) *node { return x.Abs().Sum() }),
	"norm2":    reduction(func(x *node) *node { return dotSelf(x).Sqrt() }),
	"size":     reduction(size), "num_elements": reduction(size),
	"max": folding(scalars.Max), "min": folding(scalars.Min), "log_sum_exp": folding((*node).LogAddExp),

	"dot_product":      pairing(func(x, y *node) *node { return x.Mul(y).Sum() }),
	"squared_distance": pairing(func(x, y *node) *node { return dotSelf(x.Sub(y)) }),
	"distance":         pairing(func(x, y *node) *node { return dotSelf(x.Sub(y)).Sqrt() }),

	"head": {2: head}, "tail": {2: tail}, "segment": {3: segment}, "quad_form": {2: quadForm},
	"rep_vector": {2: repVector}, "linspaced_vector": {3: linspacedVector},
})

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
