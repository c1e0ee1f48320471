package law

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/scalar"
)

var circular = []*Law{{
	Name: "von_mises", Outcome: Real, Parameters: []Argument{location, {"kappa", NonNegative}},
	LogDensity: func(y *node, p []*node) *node {
		return total(haversine(y.Sub(p[0])).Mul(p[1].Times(-2)), logVonMisesPeak(p[1]))
	},
	tails: vonMisesTails,
	// Stan draws within π of μ, once that is brought into [0, 2π).
	QuantileOnData: func(u float64, p []float64) float64 {
		return p[0] - 2*math.Pi*math.Floor(p[0]/(2*math.Pi)) + vonMisesInverse.real(u, -math.Pi, math.Pi, p[1])
	},
}}

var vonMisesInverse = inverseOf(1, func(y *node, p []*node) tails {
	return scalar.FromTail(y, logArc(y.Abs(), y.Graph().Pi(), p[0]).Add(logVonMisesPeak(p[0])))
})

func haversine(x *node) *node { return scalar.Sin(x.Times(0.5)).Square() }

func logVonMisesPeak(kappa *node) *node {
	return scalar.LogScaledBessel(kappa.Number(0), kappa).Add(scalar.HalfLogTwoPi(kappa).Times(2)).Neg()
}

// vonMisesTails are the masses from −π to y and from y to π, wherever the mode is.
func vonMisesTails(y *node, p []*node) tails {
	pi := y.Graph().Pi()
	mode := scalar.Atan2(scalar.Sin(p[0]), scalar.Cos(p[0]))
	// The mirror image has the same masses, so let the mode be at or below 0.
	mirrored := mode
	x, mode := mirrored.Select(y.Neg(), y), scalar.Magnitude(mode).Neg()
	// The density rises from −π to the mode, falls to mode + π, and rises again. One of these stretches is cut at x.
	away, edge, zero := x.Sub(mode), pi.Add(mode), y.Number(0)
	rising, wrapped := away.Neg(), away.Sub(pi)
	turn := wrapped.Select(pi.Sub(wrapped), pi)
	arc := func(from, to *node) *node { return logArc(from, to, p[1]) }
	first, last := arc(away.Select(zero, rising), edge), arc(edge, turn)
	lower := away.Select(first.LogAddExp(arc(zero, away.Smaller(pi))), first)
	lower = wrapped.Select(lower.LogAddExp(arc(turn, pi)), lower).Add(logVonMisesPeak(p[1]))
	upper := wrapped.Select(last, last.LogAddExp(arc(rising.Select(zero, away), pi)))
	upper = rising.Select(upper.LogAddExp(arc(zero, rising)), upper).Add(logVonMisesPeak(p[1]))
	t := scalar.FromTail(lower.Sub(upper), lower.Smaller(upper))
	return t.Swapped().Where(mirrored, t).Above(y.Add(pi)).Below(pi.Sub(y))
}

// logArc returns log ∫ exp(κ(cos t − 1)) dt, for 0 ≤ from < to ≤ π.
func logArc(from, to, kappa *node) *node {
	allowed := kappa.Number(scalar.Negligible / 2).Div(kappa) // the growth of the haversine that spends the integrand
	end := haversine(from).Add(allowed)
	middle := scalar.Asin(end.Smaller(end.Number(1)).Sqrt()).Add(from.Times(0.5))
	width := haversine(to).Sub(end).Select(scalar.Asin(allowed.Div(scalar.Sin(middle))).Times(2), to.Sub(from))
	mean := scalar.LogMean(func(half *node) *node {
		return scalar.Sin(from.Add(half)).Mul(scalar.Sin(half)).Mul(kappa.Times(-2)).Exp()
	}, width.Times(0.5))
	return mean.Add(width.Log()).Sub(haversine(from).Mul(kappa.Times(2)))
}
