package law

import (
	"github.com/fluidlim/fluidlim/internal/scalar"
)

var (
	location = Argument{"mu", Real}
	scale    = Argument{"sigma", Positive}
)

var unbounded = []*Law{
	shifted(standardNormal("normal"), 0, location, scale),
	standardNormal("std_normal"),
	shifted(&Law{
		Name: "student_t",
		LogDensity: func(z *node, p []*node) *node {
			return total(logStudentPeak(p[0]), scalar.Log1pRatio(z.Square(), p[0]).Mul(p[0].Plus(1).Times(-0.5)))
		},
		tails:          studentTails,
		QuantileOnData: studentQuantile,
	}, 1, Argument{"nu", Positive}, location, scale),
	shifted(&Law{
		Name:       "cauchy",
		LogDensity: func(z *node, _ []*node) *node { return z.Square().Log1p().Neg().Sub(logPi(z)) },
		tails: func(z *node, _ []*node) tails {
			size := scalar.Magnitude(z) // arctan(1/size), by the half angle
			return scalar.FromTail(z, logArctan(size.Add(z.Square().Plus(1).Sqrt()).Log().Neg()).Add(logTwo(z)).Sub(logPi(z)))
		},
		Quantile: func(u *node, _ []*node) *node {
			pi := u.Graph().Pi()
			return scalar.Sin(u.Plus(-0.5).Mul(pi)).Div(scalar.Sin(u.Smaller(scalar.Complement(u)).Mul(pi)))
		},
	}, 0, location, scale),
	shifted(&Law{
		Name:       "double_exponential",
		LogDensity: func(z *node, _ []*node) *node { return z.Abs().Neg().Sub(logTwo(z)) },
		tails:      func(z *node, _ []*node) tails { return scalar.FromTail(z, scalar.Magnitude(z).Add(logTwo(z)).Neg()) },
		Quantile: func(u *node, _ []*node) *node {
			return u.Plus(-0.5).Select(scalar.Complement(u).Times(2).Log().Neg(), u.Times(2).Log())
		},
	}, 0, location, scale),
	shifted(&Law{
		Name:       "logistic",
		LogDensity: func(z *node, _ []*node) *node { return logLogisticDensity(z) },
		tails:      func(z *node, _ []*node) tails { return logisticTails(z) },
		Quantile:   func(u *node, _ []*node) *node { return scalar.Logit(u) },
	}, 0, location, scale),
	shifted(&Law{
		Name:       "gumbel",
		LogDensity: func(z *node, _ []*node) *node { return z.Add(z.Neg().Exp()).Neg() },
		tails:      func(z *node, _ []*node) tails { return fromLogHazard(z.Neg()).Swapped() },
		Quantile:   func(u *node, _ []*node) *node { return u.Log().Neg().Log().Neg() },
	}, 0, location, Argument{"beta", Positive}),
}

// shifted gives a standard law a location and a scale, which are the parameters
// at and at + 1. The functions of the standard law see all the parameters.
func shifted(standard *Law, at int, parameters ...Argument) *Law {
	z := func(y *node, p []*node) *node { return over(y.Sub(p[at]), p[at+1]) }
	draw := func(f form) form {
		if f == nil {
			return nil
		}
		return func(u *node, p []*node) *node { return f(u, p).Mul(p[at+1]).Add(p[at]) }
	}
	l := &Law{
		Name: standard.Name, Parameters: parameters,
		LogDensity: func(y *node, p []*node) *node {
			return total(append(terms(standard.LogDensity(z(y, p), p)), p[at+1].Log().Neg())...)
		},
		Quantile: draw(standard.Quantile), FromNormal: draw(standard.FromNormal),
	}
	if standard.tails != nil {
		l.tails = func(y *node, p []*node) tails { return standard.tails(z(y, p), p) }
	}
	if standard.QuantileOnData != nil {
		l.QuantileOnData = func(u float64, p []float64) float64 { return p[at] + p[at+1]*standard.QuantileOnData(u, p) }
	}
	return l
}

func standardNormal(name string) *Law {
	return &Law{
		Name:       name,
		LogDensity: func(z *node, _ []*node) *node { return scalar.LogNormalDensity(z) },
		tails:      func(z *node, _ []*node) tails { return scalar.LogNormalTails(z) },
		FromNormal: func(z *node, _ []*node) *node { return z },
	}
}

func logLogisticDensity(z *node) *node { return z.Sub(z.Softplus().Times(2)) }

func logisticTails(z *node) tails {
	return tails{Lower: scalar.LogLogistic(z), Upper: scalar.LogLogistic(z.Neg())}
}

// logArctan returns log(arctan(eˣ)).
func logArctan(x *node) *node { return x.Plus(20).Select(scalar.Atan(x.Exp()).Log(), x) }

func logStudentPeak(nu *node) *node {
	return scalar.LogRising(nu.Times(0.5), nu.Number(0.5)).Sub(nu.Log().Add(logPi(nu)).Times(0.5))
}

// studentTails uses P(|T| > |z|) = I(ν/(ν + z²); ν/2, ½), and the tangent at 0.
func studentTails(z *node, p []*node) tails {
	nu := p[0]
	if z.Is(0) {
		return tails{Lower: logTwo(z).Neg(), Upper: logTwo(z).Neg()}
	}
	outer := scalar.LogBetaTails(nu.Times(0.5), nu.Number(0.5), nu, z.Square()).Lower
	rise := z.Times(2).Mul(logStudentPeak(nu).Exp())
	tangent := tails{Lower: rise.Sub(logTwo(z)), Upper: rise.Neg().Sub(logTwo(z))}
	distance := z.Square().Log().Add(nu.Inverse().Log1p())
	return scalar.FromTail(z, outer.Sub(logTwo(z))).Where(distance.Plus(80), tangent)
}
