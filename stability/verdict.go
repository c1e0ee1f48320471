package stability

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/maybe"
)

// leastMargin is the least 1 − PV/V that counts. A slope s of log π gives about s²/8, with an error of 1e-16·s.
const leastMargin = 1e-22

func (e *evidence) judge(lambda float64) Result {
	none := maybe.None()
	r := Result{
		Ergodicity: Inconclusive, Beta: none, BetaError: none, Rate: Rate{RateUnknown, none, none}, Findings: []Finding{},
		Fluid:    Fluid{Beta: none, Lambda: lambda, Time: none, Singular: append([][]float64{}, e.singular...)},
		Measured: Measured{Radius: e.field.Radius, Rays: len(e.decays), Flows: len(e.branches), Ladder: []drift.Rung{}},
		Assumed: []string{
			"the chain is irreducible and aperiodic, and compact sets are petite",
			fmt.Sprintf("the tails go on as they are at radius %g", e.field.Radius),
			"every ridge shows in a flow, a mixture term, or the zeros within the formula",
		},
	}
	if e.field.Chain.BlackBox != nil {
		r.Assumed[2] = "every ridge or pole of the black box shows in a flow, or in a climb from near the origin"
	}
	if e.field.Chain.Sampler.Traits().Unadjusted {
		r.Assumed = append(r.Assumed, "with no Metropolis test, the law that the chain converges to is near enough to the target")
	}
	r.Noise.P, r.CLT.Growth = maybe.Number(e.field.Moments()), none
	if e.field.Obstacle == "" {
		r.Fluid.Beta, r.Fluid.Stable = maybe.Number(e.field.Beta), e.stable()
	}
	if r.Fluid.Stable != nil && *r.Fluid.Stable {
		r.Fluid.Time, r.Slowest = maybe.Number(e.time), e.slowest
	}
	r.Fluid.Conditions = e.conditions()

	if e.escape != nil {
		r.Ergodicity, r.Slowest = NotErgodic, e.escape
		r.Reasons = []string{fmt.Sprintf("the flow along %s leaves for infinity, and so do those around it: the density does not fall that way", drift.FormatDirection(e.escape))}
		return r
	}
	if all(e.branches, comesHome) {
		e.judgeReturn(&r)
	}
	if e.doubts != nil {
		r.Reasons = distinctReasons(e.doubts)
		if d := e.doubtOnARay(); d != nil {
			r.Slowest = d.direction
		}
	}
	return r
}

// doubtOnARay returns the first doubt that is about the tails in some direction.
func (e *evidence) doubtOnARay() *doubt {
	if i := slices.IndexFunc(e.doubts, func(d doubt) bool { return d.direction != nil }); i >= 0 {
		return &e.doubts[i]
	}
	return nil
}

// stable is false once one limit is seen not to arrive, and nil if one could not be followed.
func (e *evidence) stable() *bool {
	switch {
	case all(e.branches, arrives) && e.doubtOnARay() == nil:
		return new(true)
	case slices.ContainsFunc(e.branches, func(b flow.Branch) bool { return b.Ending == flow.Escapes || b.Ending == flow.Stalls }):
		return new(false)
	}
	return nil
}

// judgeReturn gives the verdict and rate of a chain whose flows all come home, each on its own time scale.
func (e *evidence) judgeReturn(r *Result) {
	slowest := slices.MaxFunc(e.decays, func(a, b drift.Decay) int { return cmp.Compare(a.Exponent, b.Exponent) })
	weakest := slices.MinFunc(e.decays, func(a, b drift.Decay) int { return cmp.Compare(a.Margin, b.Margin) })
	if !slowest.SlowerThan(e.field.Beta) && (slowest.Trend == drift.Steady) == (e.field.Beta == 0) {
		slowest.Exponent, slowest.Error = e.field.Beta, e.field.BetaError
	} else {
		r.Slowest = slowest.Direction
	}
	beta, p := slowest.Rounded(), float64(r.Noise.P)
	fitted := !slices.ContainsFunc(e.decays, func(d drift.Decay) bool { return d.Trend != drift.Steady && d.Trend != drift.Fading })
	if fitted && beta <= 1 && p > 1+beta && (e.doubts == nil || beta == 1 && len(e.doubts) == 1) {
		r.Beta, r.BetaError = maybe.Number(beta), maybe.Number(slowest.Error)
	}

	switch {
	case e.doubts != nil:
	case p <= 1+beta:
		e.doubt(slowest.Direction, "the noise has moments only below p = %g, too few for β = %.3g", p, beta)
	case beta > 0:
		r.Ergodicity = Subgeometric
		r.Reasons = []string{fmt.Sprintf("every flow comes home, but the drift fades like r^-%.3g, so no geometric rate can hold", beta)}
		e.subgeometricRate(r, beta, p)
	case e.field.Own != nil:
		e.judgeSteady(r)
	case e.sticky != "":
		e.doubt(nil, "%s", e.sticky)
	case weakest.Margin > leastMargin:
		// Stability alone is not enough for a geometric rate (Gamarnik and Meyn), so a drift function is measured too.
		r.Ergodicity, r.Rate.Kind = Geometric, RateGeometric
		r.Reasons = []string{fmt.Sprintf("every flow comes home, and far out each step shrinks V = π^-½ by %.3g%% or more on average", 100*weakest.Margin)}
	default:
		e.doubt(weakest.Direction, "every flow comes home, but V = π^-½ does not shrink along %s, and stability alone gives no geometric rate", drift.FormatDirection(weakest.Direction))
	}
	if e.doubts == nil && e.sticky == "" && r.Fluid.Time.Known() {
		r.Rate.TheoremExponent = maybe.Number(p/(1+beta) - 1)
	}
}

func (e *evidence) subgeometricRate(r *Result, beta, p float64) {
	switch {
	case e.sticky != "":
		r.Reasons = append(r.Reasons, e.sticky+", and the rate may be slower than the tails imply")
	case r.Noise.P.Known():
		// Functions of growth |x|^s obey a central limit theorem if p ≥ 2(s + 1 + β).
		r.Rate.Kind, r.Rate.Exponent, r.CLT.Growth = RatePower, maybe.Number(p/(1+beta)-1), maybe.Number(p/2-1-beta)
	default:
		r.Rate.Kind, r.Rate.Exponent = RateStretched, maybe.Number((1-beta)/(1+beta))
	}
}

// distinctReasons keeps the first doubt of each kind.
func distinctReasons(doubts []doubt) []string {
	var reasons []string
	seen := map[string]bool{}
	for _, d := range doubts {
		if !seen[d.kind] {
			seen[d.kind], reasons = true, append(reasons, d.reason)
		}
	}
	return reasons
}
