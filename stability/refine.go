package stability

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/tail"
)

// An inquiry takes the verdict of the flows, and goes on to the places that they cannot see.
type inquiry struct {
	*evidence
	*terrain
	*Result
	trials []trial
}

// refine adds propriety and findings, and settles what the fluid limit left open.
func (e *evidence) refine(ctx context.Context, r *Result) error {
	t := e.explored
	if t == nil {
		var err error
		if t, err = explore(ctx, e.field.Chain); err != nil {
			return err
		}
	}
	q := &inquiry{evidence: e, terrain: t, Result: r}
	if err := q.settleMass(ctx); err != nil {
		return err
	}
	if q.endStage(ctx, false); r.Proper == nil || *r.Proper {
		for _, step := range []func(context.Context) error{q.settleVerdict, q.findHeavyTails, q.findTransformedTails, q.findModes, q.findRounding} {
			if err := step(ctx); err != nil {
				return err
			}
			q.endStage(ctx, true)
		}
	}
	r.Measured.Ridges = len(t.Ridges)
	r.Assumed = append(r.Assumed, fmt.Sprintf("no ridge was missed by %d searches for the highest points on spheres, and each goes on as it was last seen", t.Searches))
	r.sortFindings()
	return nil
}

func (r *Result) decide(verdict Ergodicity, slowest []float64, format string, args ...any) {
	none := maybe.None()
	r.Ergodicity, r.Slowest, r.Reasons = verdict, slowest, []string{fmt.Sprintf(format, args...)}
	r.Beta, r.BetaError, r.Rate, r.CLT.Growth = none, none, Rate{RateUnknown, none, none}, none
}

// settleMass decides whether the target is proper.
func (q *inquiry) settleMass(ctx context.Context) error {
	// A formula can be read much further out along a ray, which overrules a cone that only seems flat or heavy.
	for i, r := range q.Ridges {
		if r.Trend == tail.Light || !isWide(r) || q.chain.BlackBox != nil {
			continue
		}
		power := 1.5*(max(r.Exponent, 0)+float64(q.chain.Dim())) + 1
		far := q.chain.Model.Depth(model.NewPoint(sphere.Scaled(drift.UsualTop, r.Direction())...))
		if far > math.Asinh(power*math.Log(drift.UsualTop)-r.Sections[0].LogDensity) {
			q.Ridges[i].Decay = tail.Decay{Trend: tail.Light, Exponent: math.Inf(1)}
		}
	}
	if err := unlessUnreadable(q.inspectStructure(ctx)); err != nil {
		return err
	}
	switch q.Result.Proper = q.Map.Proper(); {
	case q.escape != nil && !q.chain.Sampler.Traits().Unadjusted && q.Result.Proper == nil:
		q.Result.Proper = new(false)
		q.add(q.improper(q.escape, "the density rises or stays level as far as it was read"))
	case q.Result.Proper != nil && !*q.Result.Proper:
		r := q.Heaviest()
		growth := "stays level"
		if r.Exponent < -100 {
			growth = "grows"
		} else if math.Abs(r.Exponent+1) > 0.05 {
			growth = fmt.Sprintf("goes like r^%.2g", -r.Exponent-1)
		}
		evidence := fmt.Sprintf("the mass for each unit of distance %s, out to %.2g", growth, floats.Distance(r.Top().Point, q.Centre, 2))
		if q.add(q.improper(r.Direction(), evidence)); q.Ergodicity != NotErgodic {
			q.decide(NotErgodic, r.Direction(), "the target has infinite mass along %s, so there is nothing to converge to", drift.FormatDirection(r.Direction()))
		}
	case q.escape != nil, q.pole != nil && !(q.poleOrder < 0.99), q.heavyStrip && !slices.ContainsFunc(q.Ridges, holdsMass), q.hasDoubt(risesAgain):
		q.Result.Proper = nil
	case q.Result.Proper == nil && (q.Ergodicity == Geometric || q.Ergodicity == Subgeometric) && !slices.ContainsFunc(q.Ridges, isThin):
		q.Result.Proper = new(true)
	}
	return nil
}

// holdsMass reports whether the density on a ridge falls no faster than a power.
func holdsMass(r tail.Ridge) bool {
	return r.Top().LogDensity-r.Sections[0].LogDensity > -200*math.Log(r.Top().Radius/r.Sections[0].Radius)
}

func isThin(r tail.Ridge) bool { return !isWide(r) }

func (e *evidence) hasDoubt(kind string) bool {
	return slices.ContainsFunc(e.doubts, func(d doubt) bool { return d.kind == kind })
}

// frozenRay returns a direction in which the gradient is so steep, far out, that no move is taken.
func (q *inquiry) frozenRay() []float64 {
	traits := q.chain.Sampler.Traits()
	if traits.Bounded || traits.Unadjusted {
		return nil
	}
	for _, d := range q.decays {
		if d.Trend != drift.Frozen {
			continue
		}
		if traits.Fresh || q.chain.BlackBox != nil || isSteep(q.chain.Model, model.NewPoint(sphere.Scaled(q.field.Radius, d.Direction)...)) {
			return d.Direction
		}
	}
	return q.frozenCrease
}

// isSteep tells a gradient that has grown without bound from one that is merely large.
func isSteep(m *model.Model, at model.Point) bool {
	_, gradient := m.LogDensity(at)
	return floats.Norm(gradient, math.Inf(1)) > 1e12
}

func (q *inquiry) settleVerdict(ctx context.Context) (err error) {
	if q.Ergodicity == NotErgodic {
		return nil
	}
	proper, adjusted := q.Result.Proper != nil, !q.chain.Sampler.Traits().Unadjusted
	if ray := q.frozenRay(); ray != nil {
		if proper {
			q.decide(Subgeometric, ray, "far out along %s no move is taken, so no geometric rate can hold; with a Metropolis test and a proper target it still converges", drift.FormatDirection(ray))
		}
		return q.findFrozen(ctx, ray, nil)
	}
	if q.Ergodicity == Inconclusive && !q.chain.Sampler.Traits().Bounded {
		if decided, err := q.settleFlight(ctx); decided || err != nil {
			return err
		}
	}
	if q.trials, err = q.tryRidges(ctx); err != nil {
		return err
	}
	worst := q.worstTrial()
	switch {
	case worst != nil && worst.conduct == frozen:
		if proper && adjusted {
			q.decide(Subgeometric, worst.ridge.Direction(), "in a neck along %s the acceptance falls toward zero, so no geometric rate can hold", drift.FormatDirection(worst.ridge.Direction()))
		} else {
			q.withdraw(worst.ridge.Direction(), "the chain stops moving in a neck")
		}
		return q.findFrozen(ctx, worst.ridge.Direction(), worst)
	case worst != nil && worst.conduct == slow && !(q.Ergodicity == Subgeometric && worst.beta < float64(q.Beta)+0.1+2*worst.betaError):
		return q.settleSlow(ctx, worst, proper && adjusted)
	case proper && adjusted && (q.pole != nil || q.sticky != ""):
		if q.Ergodicity != Subgeometric {
			q.decide(Subgeometric, nil, "%s, and no geometric rate can hold", q.stickyReason())
		}
		return q.findSticky(ctx)
	case q.Ergodicity == Inconclusive && proper:
		return q.settleGeometric(ctx)
	}
	return nil
}

// withdraw takes back a verdict of the flows that a ridge contradicts.
func (q *inquiry) withdraw(direction []float64, what string) {
	reason := fmt.Sprintf("%s along %s, but the target is not known to be proper, or the sampler has no Metropolis test", what, drift.FormatDirection(direction))
	others := q.Reasons
	if q.Ergodicity != Inconclusive {
		others = nil
	}
	q.decide(Inconclusive, direction, "%s", reason)
	q.Reasons = append(q.Reasons, others...)
}

func (q *inquiry) worstTrial() *trial {
	if len(q.trials) == 0 {
		return nil
	}
	return new(slices.MaxFunc(q.trials, func(a, b trial) int {
		if a.conduct == b.conduct && math.Abs(a.beta-b.beta) < 0.15 && a.ridge.Trend == tail.Power && b.ridge.Trend == tail.Power {
			return cmp.Compare(b.ridge.Exponent, a.ridge.Exponent)
		}
		return cmp.Or(cmp.Compare(a.conduct, b.conduct), cmp.Compare(a.beta, b.beta))
	}))
}

// settleSlow takes the verdict and the exponent from the slowest ridge.
func (q *inquiry) settleSlow(ctx context.Context, t *trial, converges bool) error {
	direction, top := t.ridge.Direction(), t.rungs[len(t.rungs)-1]
	// A proposal with heavy tails may leap home from anywhere, unless it is refused.
	if lightNoise := !q.Noise.P.Known(); !lightNoise && !t.movesCease() {
		if q.Ergodicity == Geometric {
			q.decide(Inconclusive, direction, "the chain is slow on a ridge along %s, but its heavy-tailed proposals may make up for that", drift.FormatDirection(direction))
		}
		return nil
	}
	if !converges {
		q.withdraw(direction, "the chain is slow on a ridge")
		return nil
	}
	beta, stdErr := t.beta, t.betaError
	bessel := t.ridge.Trend == tail.Power && top.Diffusive && math.Abs(beta-1) < 0.1+2*stdErr
	if bessel {
		beta, stdErr = 1, 0
	}
	q.decide(Subgeometric, direction, "along %s, halving the distance takes about r^%.2f steps, so no geometric rate can hold", drift.FormatDirection(direction), 1+beta)
	q.Beta, q.BetaError = maybe.Number(beta), maybe.Number(stdErr)
	if heaviest := q.Heaviest(); bessel && q.pole == nil && q.sticky == "" { // a Bessel process of dimension −α
		q.Rate.Kind, q.Rate.Exponent, q.CLT.Growth = RatePower, maybe.Number(heaviest.Exponent/2), maybe.Number(heaviest.Exponent/2-1)
	}
	if q.Fluid.Beta.Known() && beta > float64(q.Fluid.Beta)+0.1 { // the limit stands still there
		q.Fluid.Stable, q.Fluid.Time = new(false), maybe.None()
	}
	if isWide(*t.ridge) {
		return nil
	}
	return q.findSlowRidge(ctx, t)
}
