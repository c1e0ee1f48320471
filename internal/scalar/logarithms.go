package scalar

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/graph"
)

var exponentials = []*Function{
	unary("exp", (*node).Exp), unary("expm1", (*node).Expm1),
	unary("exp2", func(x *node) *node { return x.Number(2).Pow(x) }).onNumber(math.Exp2),
	unary("log", (*node).Log), unary("log1p", (*node).Log1p), unary("log1m", Log1m),
	logarithm("log2", 2, math.Exp2),
	logarithm("log10", 10, func(k float64) float64 { return math.Pow10(int(k)) }),
	unary("log1p_exp", (*node).Softplus), unary("log1m_exp", Log1mExp),
	binary("log_sum_exp", (*node).LogAddExp),
	binary("log_diff_exp", LogDiffExp).onNumbers(func(x, y float64) float64 {
		if math.IsInf(y, -1) {
			return x
		}
		return x - math.Log1p(1/math.Expm1(x-y))
	}),
	ternary("log_mix", func(p, x, y *node) *node { return p.Log().Add(x).LogAddExp(Log1m(p).Add(y)) }),
	binary("lmultiply", MultiplyLog), binary("multiply_log", MultiplyLog),
	unary("logit", Logit), unary("inv_logit", (*node).Logistic),
	unary("log_inv_logit", LogLogistic),
	unary("log1m_inv_logit", func(x *node) *node { return LogLogistic(x.Neg()) }),
	binary("log_inv_logit_diff", LogLogisticDifference),
	unary("inv_cloglog", func(x *node) *node { return Complement(x.Exp().Neg().Exp()) }),
	binary("binary_log_loss", func(y, p *node) *node { return y.Abs().Select(p.Log(), Log1m(p)).Neg() }),
}

// logarithm is exact on data that are whole powers of the base.
func logarithm(name string, base float64, power func(float64) float64) *Function {
	return unary(name, func(x *node) *node { return x.Log().Div(x.Number(base).Log()) }).onNumber(func(x float64) float64 {
		y := math.Log(x) / math.Log(base)
		if x < 0x1p-1022 { // where math.Log is wrong on amd64
			y = math.Log2(x) / math.Log2(base)
		}
		if k := math.Round(y); k-k == 0 && power(k) == x {
			return k
		}
		return y
	})
}

// opaque is x, in a form that [graph.ToLogSpace] does not look into. The
// logarithm of a long sum of modest terms then stays one operation, and log1p
// of a small number of either sign keeps its digits.
func opaque(x *node) *node { return x.LogAddExp(x.Number(math.Inf(-1))) }

// Complement returns 1 − p. Where the form of p allows, it does not subtract.
func Complement(p *node) *node {
	if complement := knownComplement(p); complement != nil {
		return complement
	}
	return oneMinus(p)
}

func knownComplement(p *node) *node {
	switch {
	case p.Op == graph.Logistic:
		return p.Args[0].Neg().Logistic()
	case p.Op == graph.Exp:
		return p.Args[0].Expm1().Neg()
	case p.Op == graph.Neg && p.Args[0].Op == graph.Expm1:
		return p.Args[0].Args[0].Exp()
	case p.Op == graph.Add && p.Args[0].Is(1) && p.Args[1].Op == graph.Neg:
		return p.Args[1].Args[0]
	case p.IsConstant():
	case p.Op == graph.Gather:
		if source := knownComplement(p.Args[0]); source != nil {
			return source.Gather(p.Index)
		}
	case p.Op == graph.Concat:
		return graph.Join(graph.Map(p.Args, Complement)...)
	case p.Op == graph.Select:
		if knownComplement(p.Args[1]) != nil || knownComplement(p.Args[2]) != nil {
			return p.Args[0].Select(Complement(p.Args[1]), Complement(p.Args[2]))
		}
	}
	return nil
}

// Log1m returns log(1 − x).
func Log1m(x *node) *node {
	switch {
	case x.Op == graph.Exp:
		return Log1mExp(x.Args[0])
	case x.Op == graph.Logistic:
		return LogLogistic(x.Args[0].Neg())
	case x.IsConstant():
	case x.Op == graph.Gather && knownComplement(x) != nil:
		return Log1m(x.Args[0]).Gather(x.Index)
	case x.Op == graph.Concat:
		return graph.Join(graph.Map(x.Args, Log1m)...)
	case x.Op == graph.Select && knownComplement(x) != nil:
		return x.Args[0].Select(Log1m(x.Args[1]), Log1m(x.Args[2]))
	case x.Op == graph.Neg && x.Args[0].Op == graph.Expm1:
		return x.Args[0].Args[0]
	case knownComplement(x) != nil:
		return Complement(x).Log()
	}
	return x.Neg().Log1p()
}

// Log1mExp returns log(1 − eˣ) = −log(1 + eˣ/(1 − eˣ)), which needs no branch to be accurate at both ends.
func Log1mExp(x *node) *node { return x.Sub(opaque(x.Expm1().Neg()).Log()).Softplus().Neg() }

// LogDiffExp returns log(eˣ − eʸ).
func LogDiffExp(x, y *node) *node { return x.Add(Log1mExp(y.Sub(x))) }

// Log1pRatio returns log(1 + x/y) for x ≥ 0 and y > 0. Told of the sign, [graph.ToLogSpace] keeps the digits of a small ratio.
func Log1pRatio(x, y *node) *node { return x.Div(y).Abs().Log1p() }

// Logit returns log(p/(1 − p)).
func Logit(p *node) *node { return p.Log().Sub(Log1m(p)) }

// LogLogistic returns −log(1 + e⁻ˣ).
func LogLogistic(x *node) *node { return x.Neg().Softplus().Neg() }

// LogLogisticDifference returns log(inv_logit(x) − inv_logit(y)), for x ≥ y.
func LogLogisticDifference(x, y *node) *node {
	return LogLogistic(x).Add(LogLogistic(y.Neg())).Add(Log1mExp(y.Sub(x)))
}

// MultiplyLog returns x·log y, which is 0 where both are 0.
func MultiplyLog(x, y *node) *node { return weighted(x, y, y.Log()) }

// MultiplyLog1m returns x·log(1 − p), which is 0 where x is 0 and p is 1.
func MultiplyLog1m(x, p *node) *node { return weighted(x, Complement(p), Log1m(p)) }

func weighted(x, y, logY *node) *node {
	product := x.Mul(logY)
	switch {
	case isNonZero(y) || isNonZero(x):
		return product
	case x.IsConstant():
		return x.Abs().Select(product, x)
	}
	return x.Abs().Add(y.Abs()).Select(product, x.Add(y))
}
