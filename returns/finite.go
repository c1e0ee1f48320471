package returns

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// evidence is what is known of the tail of the return time.
type evidence struct {
	*task
	study *study
	// If it was measured, the θ in E[f(Φₖ); τ > k] ≈ e^(−θk) lies from low to high.
	measured  bool
	low, high float64
	// generic and anywhere are the most of log f/(−log π), or NaN.
	generic, anywhere float64
}

// neverEnds reports whether the verdict leaves no hope of seeing every chain come back.
func (t *task) neverEnds() bool { return t.verdict.Ergodicity == stability.NotErgodic }

// leaps reports whether a step can be of any length, so that every tail can be reached without entering the ball.
func (t *task) leaps() bool {
	return !t.chain.Model.IsChain() && t.chain.Sampler.Noise().Family != noise.Uniform
}

// isGeometric takes a chain on a bounded space for geometric too, if its return time is seen to be.
func (e evidence) isGeometric() bool {
	step := e.chain.Model.Step()
	bounded := step != nil && !slices.ContainsFunc(slices.Concat(step.Lower, step.Upper), func(x float64) bool { return math.IsInf(x, 0) })
	low, _ := e.study.decay()
	return e.verdict.Ergodicity == stability.Geometric || bounded && (low > 0 || e.study.extinct)
}

func (t *task) newEvidence(s *study) evidence {
	e := evidence{task: t, study: s, generic: math.NaN(), anywhere: math.NaN()}
	if t.weight.upper.power == math.Inf(1) && !t.chain.Sampler.Traits().Unadjusted && t.chain.BlackBox == nil {
		e.generic, e.anywhere = t.overTarget()
	}
	return e
}

// gather measures the geometric rate of the tail, where the answer depends on it.
func (t *task) gather(ctx context.Context, s *study) (evidence, error) {
	e := t.newEvidence(s)
	if !e.isGeometric() || t.weight.upper.power < math.Inf(1) && !t.rate.upper.isGeometricOrMore() {
		return e, nil
	}
	if e.low, e.high = s.decay(); t.leaps() { // the slowest side decides, however rarely it is reached
		around, err := t.study(ctx, t.around())
		if err != nil {
			return e, err
		}
		low, high := around.decay()
		if math.IsNaN(e.low) || math.IsInf(e.high, 1) {
			e.low, e.high = low, high
		} else {
			e.low, e.high = min(e.low, low), min(e.high, high)
		}
	}
	e.measured = !math.IsNaN(e.low)
	return e, nil
}

// around returns starts a few steps outside the ball, or the origin if none has density.
func (t *task) around() (starts [][]float64) {
	for _, ray := range append(t.rays(), t.verdict.Slowest) {
		if ray == nil {
			continue
		}
		if start := sphere.Scaled(t.Ball+3*t.chain.Sampler.Scale().Along(ray), ray); t.canStand(start) {
			starts = append(starts, start)
		}
	}
	if starts == nil {
		return [][]float64{make([]float64, t.chain.Dim())}
	}
	return starts
}

func (t *task) canStand(x []float64) bool {
	return t.chain.NewRunner(8).Start([]model.Point{model.NewPoint(x...)}, 0, 0) == nil
}

// HasMean says whether f has a finite mean under the stationary law of an ergodic chain, or returns nil if that cannot be told.
func HasMean(c *chain.Chain, f *model.Observable, verdict stability.Result) (*bool, error) {
	t := &task{Request: Request{Weight: f}, chain: c, verdict: verdict}
	if err := t.readGrowth(); err != nil {
		return nil, err
	}
	e := t.newEvidence(&study{})
	if reason, sure := e.infinite(growth{}, t.weight.lower); reason != "" && sure {
		return new(false), nil
	}
	if _, holds := e.finite(growth{}, t.weight.upper); holds || t.weight.upper.power <= 0 || e.isUnderTarget() {
		return new(true), nil
	}
	return nil, nil
}

// isUnderTarget reports whether f grows clearly more slowly than a light-tailed target falls.
func (e evidence) isUnderTarget() bool {
	return e.anywhere < 0.9 && !slices.ContainsFunc(e.verdict.Findings, func(f stability.Finding) bool { return f.Kind == stability.HeavyTail })
}

// decide says whether the sum is finite, for a rate and a weight that grow so.
func (e evidence) decide(rate, weight span) (*bool, string) {
	// The state of a skip-free chain grows no faster than k.
	skipFree := e.verdict.Fluid.Beta >= 0 && !e.verdict.Noise.P.Known()
	if s := weight.upper.power; rate.upper.power+max(s, 0) < -1.02 && (s <= 0 || skipFree) {
		return new(true), "the terms have a finite sum even if the chain never comes back"
	}
	if reason, sure := e.infinite(rate.lower, weight.lower); reason != "" && (sure && e.reachesSlowTail() || e.study.diverges()) {
		return new(false), reason
	} else if reason != "" {
		return nil, "it may be infinite, but the simulation from this start does not bear that out: " + reason
	}
	reason, holds := e.finite(rate.upper, weight.upper)
	switch {
	case !holds:
		return nil, reason
	case e.study.entry.state == nil && !(e.leaps() && e.canStand(make([]float64, e.chain.Dim()))):
		return nil, "no chain was seen to enter the ball"
	}
	return new(true), reason
}

// reachesSlowTail reports whether the chain can go far out in its slowest direction before it enters the ball.
func (e evidence) reachesSlowTail() bool {
	step, start := e.chain.Model.Step(), e.study.starts[0]
	switch {
	case e.leaps():
		return true
	case e.study.extinct:
		return false
	}
	return len(start) > 1 || step != nil && step.Side(0) != 0 || e.verdict.Slowest != nil && e.verdict.Slowest[0]*start[0] > 0
}

// powerExcess is a + s/(1 + β) − e, for ρ = kᵃ, f = |x|ˢ and a rate n^−e. A return of k steps has the chance k^−(1 + e)
// and reaches the radius k^(1/(1 + β)), so the terms fall like k^(excess − 1).
func (e evidence) powerExcess(rate, weight growth) (excess float64, known bool) {
	excess = rate.power + max(weight.power/(1+float64(e.verdict.Beta)), -1) - float64(e.verdict.Rate.Exponent)
	return excess, e.verdict.Rate.Kind == stability.RatePower && !math.IsNaN(excess)
}

// powerIsSharp reports whether the rate is that of a diffusion, and not a bound from the moments of the noise.
func (e evidence) powerIsSharp() bool { return e.verdict.Beta == 1 && !e.verdict.Noise.P.Known() }

// margin is how far apart two exponents must be to be told apart.
func (e evidence) margin() float64 { return 0.02 * (1 + math.Abs(float64(e.verdict.Rate.Exponent))) }

// infinite gives a reason why the sum is, or "". If that is not sure, the terms must also be seen to grow.
func (e evidence) infinite(rate, weight growth) (reason string, sure bool) {
	v, lasting := e.verdict, weight.power > math.Inf(-1)
	excess, known := e.powerExcess(rate, weight)
	switch {
	case v.Ergodicity == stability.NotErgodic && rate.power >= 0 && weight.power >= 0:
		return "the chain is not ergodic, so the return time has no mean", true
	case e.generic > 1.001 && rate.power >= 0:
		return "f grows faster than the target falls, so it has no mean", true
	case e.measured && rate.logRatio() > e.high:
		return fmt.Sprintf("E[f(Φₖ); τ > k] is measured to fall no faster than %.4g^-k, and ρ outgrows that", math.Exp(e.high)), true
	case v.Ergodicity == stability.Subgeometric && rate.isGeometricOrMore() && lasting:
		return "the chain is not geometrically ergodic, so the return time has no exponential moment", v.Beta > 0 || e.isSlowFarOut()
	case v.Rate.Kind == stability.RateStretched && rate.power > 0 && rate.stretch > float64(v.Rate.Exponent)+e.margin() && lasting:
		return fmt.Sprintf("P(τ > k) falls like exp(-c·k^%.3g), and ρ outgrows that", v.Rate.Exponent), true
	case known && excess > e.margin() && lasting:
		return e.describePower(excess), e.powerIsSharp()
	case v.Noise.P.Known() && e.chain.Sampler.Traits().Unadjusted && weight.power > float64(v.Noise.P)*1.02 && rate.power > math.Inf(-1):
		return fmt.Sprintf("a step has moments only below %.3g, and f grows faster than that power", v.Noise.P), false
	}
	return "", false
}

// isSlowFarOut reports whether what denies a geometric rate lies outside any ball, as a pole does not.
func (e evidence) isSlowFarOut() bool {
	return slices.ContainsFunc(e.verdict.Findings, func(f stability.Finding) bool {
		return (f.Kind == stability.Frozen || f.Kind == stability.SlowRidge) && (f.Radius > 0 || e.verdict.Slowest != nil) && f.Direction != nil
	})
}

func (e evidence) describePower(excess float64) string {
	like := map[bool]string{true: "like", false: "at least like"}[e.powerIsSharp()]
	if math.IsInf(excess, 0) {
		return fmt.Sprintf("P(τ > k) falls %s k^-%.3g, and ρ or f changes faster than any power", like, 1+e.verdict.Rate.Exponent)
	}
	return fmt.Sprintf("P(τ > k) falls %s k^-%.3g, so the terms go as k^%.3g", like, 1+e.verdict.Rate.Exponent, excess-1)
}

// finite says whether the sum is known to be, and why or why not.
func (e evidence) finite(rate, weight growth) (reason string, holds bool) {
	v, unadjusted := e.verdict, e.chain.Sampler.Traits().Unadjusted
	steep := weight.power == math.Inf(1)
	// Under a skip-free chain, the measured fall shows all that an exponential f does.
	tamed := e.isUnderTarget() || weight.stretch <= 1 && v.Beta == 0 && !v.Noise.P.Known() && e.measured
	excess, known := e.powerExcess(rate, weight)
	switch {
	case math.IsNaN(rate.power) || math.IsNaN(weight.power):
		return "the growth of ρ or f far out cannot be read", false
	case steep && !tamed:
		return "f grows faster than any power, and its mean is not known to be finite", false
	case unadjusted && weight.power > float64(v.Noise.P)*0.98:
		return fmt.Sprintf("a step has moments only below %.3g, too near the power at which f grows", v.Noise.P), false
	case e.isGeometric() && !steep && !rate.isGeometricOrMore():
		return "the chain is geometrically ergodic, and ρ and f grow too slowly to matter", true
	case e.measured && rate.logRatio() < e.low:
		return fmt.Sprintf("E[f(Φₖ); τ > k] is measured to fall at least like %.4g^-k, which ρ does not make up", math.Exp(e.low)), true
	case e.measured:
		return fmt.Sprintf("ρ is too near the critical rate, which is measured to lie between %.4g^k and %.4g^k", math.Exp(e.low), math.Exp(e.high)), false
	case e.isGeometric():
		return "the geometric rate of the return time's tail could not be measured", false
	case v.Rate.Kind == stability.RateStretched:
		slower := rate.power < math.Inf(1) || !steep && rate.stretch < float64(v.Rate.Exponent)-e.margin()
		return fmt.Sprintf("P(τ > k) falls like exp(-c·k^%.3g), and ρ grows %s", v.Rate.Exponent, map[bool]string{true: "more slowly", false: "too nearly as fast to tell"}[slower]), slower
	case known && excess < -e.margin():
		return e.describePower(excess), true
	case known:
		return e.describePower(excess) + ", too near k^-1 to tell", false
	case v.Ergodicity == stability.Subgeometric && rate.power <= 0 && weight.power <= 0:
		return "the chain is ergodic, so the return time has a mean, and ρ and f are bounded", true
	}
	return fmt.Sprintf("the verdict on the chain is %s, with no rate from which to tell", v.Ergodicity), false
}
