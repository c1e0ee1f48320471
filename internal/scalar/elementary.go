package scalar

import (
	"math"
	"math/big"

	"github.com/fluidlim/fluidlim/internal/graph"
)

func number(name string, x float64) *Function {
	return constant(name, func(g *graph.Graph) *node { return g.Number(x) })
}

var constants = []*Function{
	constant("pi", (*graph.Graph).Pi),
	constant("e", func(g *graph.Graph) *node { return g.Number(1).Exp() }),
	constant("sqrt2", func(g *graph.Graph) *node { return g.Number(2).Sqrt() }),
	constant("log2", func(g *graph.Graph) *node { return g.Number(2).Log() }),
	constant("log10", func(g *graph.Graph) *node { return g.Number(10).Log() }),
	number("not_a_number", math.NaN()), number("machine_precision", 0x1p-52),
	number("positive_infinity", math.Inf(1)), number("negative_infinity", math.Inf(-1)),
}

var arithmetic = []*Function{
	unary("abs", (*node).Abs), unary("fabs", (*node).Abs),
	unary("sqrt", (*node).Sqrt), unary("square", (*node).Square),
	unary("cbrt", func(x *node) *node {
		return odd(x, func(a *node) *node { return a.Pow(fraction(x, 1, 3)) })
	}).onNumber(math.Cbrt),
	unary("inv", (*node).Inverse),
	unary("inv_sqrt", func(x *node) *node { return x.Sqrt().Inverse() }),
	unary("inv_square", func(x *node) *node { return x.Square().Inverse() }),
	binary("pow", (*node).Pow).onNumbers(math.Pow),
	binary("hypot", func(x, y *node) *node { return x.Square().Add(y.Square()).Sqrt() }).onNumbers(math.Hypot),
	binary("fmax", Max).onNumbers(passingNaN(math.Max)), binary("fmin", Min).onNumbers(passingNaN(math.Min)),
	binary("fdim", func(x, y *node) *node { return x.Sub(y).Larger(x.Number(0)) }).onNumbers(math.Dim),
	binary("ldexp", func(x, n *node) *node { return x.Mul(x.Number(2).Pow(n)) }).onNumbers(func(x, n float64) float64 { return math.Ldexp(x, int(n)) }),
	ternary("fma", func(x, y, z *node) *node { return x.Mul(y).Add(z) }),
}

var rounding = []*Function{
	unary("step", func(x *node) *node { return x.Neg().Select(x.Number(0), x.Number(1)) }),
	unary("int_step", func(x *node) *node { return x.Select(x.Number(1), x.Number(0)) }).whole(),
	unary("is_nan", isNaN).whole().onNumber(func(x float64) float64 { return indicator(math.IsNaN(x)) }),
	unary("is_inf", func(x *node) *node {
		return isNaN(graph.BoundedIfFinite(x)).Sub(isNaN(x))
	}).whole().onNumber(func(x float64) float64 { return indicator(math.IsInf(x, 0)) }),
	dataOnly("floor").onNumber(math.Floor), dataOnly("ceil").onNumber(math.Ceil),
	dataOnly("round").onNumber(math.Round), dataOnly("trunc").onNumber(math.Trunc),
	dataOnly("fmod").onNumbers(math.Mod),
	dataOnly("to_int").whole().onNumber(func(x float64) float64 { return asInt(math.Trunc(x)) }),
}

var trigonometry = []*Function{
	unary("sin", Sin).onNumber(math.Sin), unary("cos", Cos).onNumber(math.Cos),
	unary("tan", Tan).onNumber(math.Tan),
	unary("asin", Asin),
	unary("acos", func(x *node) *node { return Atan(oneMinus(x).Div(x.Plus(1)).Sqrt()).Times(2) }),
	unary("atan", Atan), binary("atan2", Atan2).onNumbers(math.Atan2),
	unary("sinh", sinh),
	unary("cosh", func(x *node) *node { return x.Exp().Add(x.Neg().Exp()).Times(0.5) }),
	unary("tanh", tanh),
	unary("asinh", func(x *node) *node { return odd(x, asinhOfPositive) }).onNumber(math.Asinh),
	unary("acosh", func(x *node) *node { return x.Plus(-1).Add(x.Plus(-1).Sqrt().Mul(x.Plus(1).Sqrt())).Log1p() }),
	unary("atanh", func(x *node) *node { return x.Log1p().Sub(Log1m(x)).Times(0.5) }),
}

func fraction(like *node, numerator, denominator int64) *node {
	return like.Graph().Exact(big.NewRat(numerator, denominator))
}

func oneMinus(x *node) *node { return x.Neg().Plus(1) }

// Max returns the larger of x and y, and passes over a NaN on either side.
func Max(x, y *node) *node { return y.IfDefined(x.Larger(y), x) }

// Min returns the smaller of x and y, and passes over a NaN on either side.
func Min(x, y *node) *node { return x.IfDefined(x.Smaller(y), y) }

func passingNaN(f func(x, y float64) float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		switch {
		case math.IsNaN(x):
			return y
		case math.IsNaN(y):
			return x
		}
		return f(x, y)
	}
}

func isNaN(x *node) *node { return x.Abs().Plus(1).Select(x.Number(0), x.Number(1)) }

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// asInt is NaN for a whole number that Stan's int cannot hold.
func asInt(x float64) float64 { return nanUnless(math.MinInt32 <= x && x <= math.MaxInt32, x) }

// Magnitude is |x| with slope −1 at 0, which suits a Select on x around it.
func Magnitude(x *node) *node { return x.Select(x, x.Neg()) }

// odd extends f from the positive numbers.
func odd(x *node, f func(*node) *node) *node {
	y := f(Magnitude(x))
	return x.Select(y, y.Neg())
}

// Sin returns sin x.
func Sin(x *node) *node { return graph.Apply(graph.Sin, x) }

// Cos returns cos x.
func Cos(x *node) *node { return graph.Apply(graph.Cos, x) }

// Tan returns tan x.
func Tan(x *node) *node { return Sin(x).Div(Cos(x)) }

// Atan returns arctan x.
func Atan(x *node) *node { return graph.Apply(graph.Atan, x) }

// Asin returns arcsin x.
func Asin(x *node) *node { return Atan(x.Div(oneMinus(x).Mul(x.Plus(1)).Sqrt().Plus(1))).Times(2) }

// Atan2 returns the angle of the point (x, y), in (−π, π].
func Atan2(y, x *node) *node {
	pi := x.Graph().Pi()
	turn := y.Neg().Select(pi.Neg(), pi)
	flat := Atan(y.Div(x)).Add(x.Select(x.Number(0), turn))
	steep := turn.Times(0.5).Sub(Atan(x.Div(y)))
	return x.Abs().Sub(y.Abs()).Select(flat, y.Abs().Select(steep, x.Add(y)))
}

func sinh(x *node) *node { return x.Expm1().Sub(x.Neg().Expm1()).Times(0.5) }

func tanh(x *node) *node {
	excess := x.Times(2).Expm1()
	return x.Abs().Plus(-1).Select(x.Times(2).Logistic().Times(2).Plus(-1), excess.Div(excess.Plus(2)))
}

func asinhOfPositive(x *node) *node {
	return x.Add(x.Square().Div(x.Square().Plus(1).Sqrt().Plus(1))).Log1p()
}
