package scalar

import (
	"math"
	"sync"
)

var normalIntegrals = []*Function{
	unary("erf", Erf).onNumber(math.Erf), unary("erfc", erfc).onNumber(math.Erfc),
	unary("Phi", Phi),
	unary("Phi_approx", func(x *node) *node {
		return x.Square().Mul(fraction(x, 7056, 100000)).Add(fraction(x, 15976, 10000)).Mul(x).Logistic()
	}),
	unary("inv_Phi", InversePhi), unary("std_normal_qf", InversePhi),
	unary("std_normal_log_qf", func(logP *node) *node { return normalQuantile(logP.Exp().Plus(-0.5), logP, Log1mExp(logP)) }),
	binary("owens_t", owensT),
	unary("inv_erfc", func(y *node) *node { return InversePhi(y.Times(0.5)).Div(y.Number(2).Sqrt()).Neg() }),
}

// millsKnee is where the variable of millsSeries is 0.
const millsKnee = 4

// millsSeries is log(M(x)·(1 + x/4)) as a polynomial in (4 − x)/(4 + x), where M(x) = Φ(−x)/φ(x)
// is Mills's ratio and x ≥ 0. It interpolates at Chebyshev's points.
var millsSeries = sync.OnceValue(func() []float64 {
	const terms = 26
	var chebyshev [terms]float64
	for j := range terms {
		angle := func(k int) float64 { return math.Pi * float64(k*(2*j+1)%(4*terms)) / (2 * terms) }
		x := millsKnee * math.Pow(math.Tan(angle(1)/2), 2)
		ratio := math.Sqrt(math.Pi/2) * math.Erfc(x/math.Sqrt2) * math.Exp(x*x/2)
		if x > 1 { // Laplace's continued fraction
			ratio = 0
			for k := 1000.0; k >= 0; k-- {
				ratio = max(k, 1) / (x + ratio)
			}
		}
		for k := range terms {
			chebyshev[k] += 2 * math.Log(ratio*(1+x/millsKnee)) * math.Cos(angle(k)) / terms
		}
	}
	chebyshev[0] /= 2
	series := make([]float64, terms)
	previous, current := [terms + 1]float64{1: 1}, [terms + 1]float64{0: 1} // the coefficients of T₋₁ and T₀
	for _, c := range chebyshev {
		next := [terms + 1]float64{0: -previous[0]}
		for i := range terms {
			series[i] += c * current[i]
			next[i+1] = 2*current[i] - previous[i+1]
		}
		previous, current = current, next
	}
	return series
})

func millsVariable(x *node) *node { return x.Number(2 * millsKnee).Div(x.Plus(millsKnee)).Plus(-1) }

// LogMills returns log(Φ(−x)/φ(x)) for x ≥ 0.
func LogMills(x *node) *node {
	return polynomial(millsSeries(), millsVariable(x)).Sub(x.Times(1.0 / millsKnee).Log1p())
}

// LogMillsChange returns LogMills(x + k) − LogMills(x) for x, k ≥ 0, without subtracting.
func LogMillsChange(x, k *node) *node {
	start, end := x.Plus(millsKnee), x.Add(k)
	step := k.Div(start).Div(end.Plus(millsKnee)).Times(-2 * millsKnee)
	return chord(millsSeries(), millsVariable(x), millsVariable(end)).Mul(step).Sub(Log1pRatio(k, start))
}

// LogNormalDensity returns log φ(x).
func LogNormalDensity(x *node) *node { return x.Square().Times(-0.5).Sub(HalfLogTwoPi(x)) }

// logNormalTail returns log Φ(−|x|).
func logNormalTail(x *node) *node { return LogMills(Magnitude(x)).Add(LogNormalDensity(x)) }

// Phi returns the normal distribution function, with a relative error near 1e-15·(1 + x²).
func Phi(x *node) *node {
	tail := logNormalTail(x).Exp()
	return x.Select(oneMinus(tail), tail)
}

// LogPhi returns log Φ(x).
func LogPhi(x *node) *node { return LogNormalTails(x).Lower }

// LogNormalTails returns log Φ(x) and log Φ(−x).
func LogNormalTails(x *node) Tails { return tailsOf(normalTails.Apply(x)) }

var normalTails = NewRoutine(1, func(x []*node) []*node {
	t := FromTail(x[0], logNormalTail(x[0]))
	return []*node{t.Lower, t.Upper}
})

func erfc(x *node) *node {
	tail := LogMills(Magnitude(x).Mul(x.Number(2).Sqrt())).Sub(HalfLogTwoPi(x)).Sub(x.Square()).Exp().Times(2)
	return x.Select(tail, tail.Neg().Plus(2))
}

// Erf returns the error function, which near 0 comes from its series.
func Erf(x *node) *node {
	series, term := make([]float64, 6), 2/math.SqrtPi
	for k := range series {
		series[k] = term / float64(2*k+1)
		term /= -float64(k + 1)
	}
	return x.Abs().Plus(-0.125).Select(oneMinus(erfc(x)), polynomial(series, x.Square()).Mul(x))
}

// InversePhi returns the normal quantile of p.
func InversePhi(p *node) *node { return normalQuantile(p.Plus(-0.5), p.Log(), Log1m(p)) }

// normalQuantile takes p − ½, log p and log(1 − p).
func normalQuantile(excess, logLower, logUpper *node) *node {
	logTail := excess.Select(logUpper, logLower)
	t := logTail.Times(-2).Sqrt()
	// Hastings's approximation is within 5e-4, and Newton's method does the rest.
	w := t.Inverse()
	x := t.Sub(polynomial([]float64{0, 0.010328, 0.802853, 2.515517}, w).Div(polynomial([]float64{0.001308, 0.189269, 1.432788, 1}, w)))
	for range 3 {
		logRatio := LogMills(x)
		x = x.Add(logRatio.Add(LogNormalDensity(x)).Sub(logTail).Mul(logRatio.Exp()))
	}
	x = w.Select(x, t) // at p = 0 and 1
	u := excess.Mul(HalfLogTwoPi(x).Exp())
	central := polynomial([]float64{1, 1.0 / 6, 7.0 / 120, 127.0 / 5040, 4369.0 / 362880}, u.Square()).Mul(u)
	return u.Abs().Plus(-0.03125).Select(excess.Select(x, x.Neg()), central)
}
