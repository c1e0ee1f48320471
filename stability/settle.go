package stability

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/tail"
)

// settleVerdict looks for the worst that the chain does: rays on which it is frozen or thrown out, then ridges, then poles.
func (q *inquiry) settleVerdict(ctx context.Context) (err error) {
	if q.Ergodicity == NotErgodic {
		return nil
	}
	traits := q.chain.Sampler.Traits()
	if ray, err := q.frozenRay(ctx); err != nil {
		return err
	} else if ray != nil {
		return q.settleFrozen(ctx, ray)
	}
	if q.Ergodicity == Inconclusive && !traits.Bounded {
		if decided, err := q.settleFlight(ctx); decided || err != nil {
			return err
		}
	}
	ridges := unmirrored(q.Ridges)
	if q.Ergodicity != Inconclusive { // the flows have read a cone much further out
		ridges = slices.DeleteFunc(ridges, func(r *tail.Ridge) bool { return isWide(*r) && r.Trend == tail.Light })
	}
	if q.pole != nil { // a search climbs the pole itself, wherever that meets its sphere
		ridges = slices.DeleteFunc(ridges, func(r *tail.Ridge) bool { return !q.isLong(r) || r.Sections[0].Width < 1e-2 })
	}
	if q.trials, err = q.tryRidges(ctx, ridges); err != nil {
		return err
	}
	for i, t := range q.trials {
		if t.conduct == unclear && len(t.rungs) > 0 && q.sticksFarOut(t.ridge) {
			q.trials[i].judgeByWidth(traits.Bounded)
		}
	}
	var worst trial
	if own := slices.DeleteFunc(slices.Clone(q.trials), q.isTributary); len(own) > 0 {
		worst = slices.MaxFunc(own, compareTrials)
	}
	switch converges := q.Result.Proper != nil && !traits.Unadjusted; {
	case worst.conduct == frozen:
		direction := worst.ridge.Direction()
		if converges {
			q.decide(Subgeometric, direction, "in a neck along %s the acceptance falls toward zero, so no geometric rate can hold", drift.FormatDirection(direction))
		} else {
			q.withdraw(direction, "the chain stops moving in a neck")
		}
		q.holdFluid("a limit stands still in the neck along", direction)
		return q.findFrozen(ctx, direction, &worst)
	case worst.conduct == slow && !(q.Ergodicity == Subgeometric && worst.beta < float64(q.Beta)+0.01+3*worst.betaError):
		return q.settleSlow(ctx, &worst)
	case converges && (q.pole != nil || q.sticky != ""):
		if q.Ergodicity != Subgeometric {
			q.decide(Subgeometric, nil, "%s, and no geometric rate can hold", q.stickyReason())
		}
		return q.findSticky(ctx)
	case q.Ergodicity == Inconclusive && q.Result.Proper != nil:
		return q.settleGeometric(ctx)
	}
	return nil
}

// isTributary reports whether a ridge is still turning, into the direction of one whose β is well known. Its own is then that of the bend.
func (q *inquiry) isTributary(t trial) bool {
	_, unsettled := t.ridge.Power()
	return t.conduct == slow && !t.byShape && unsettled > 0.05 && slices.ContainsFunc(q.trials, func(other trial) bool {
		return other.byShape && floats.Dot(other.ridge.Direction(), t.ridge.Direction()) > 0.8
	})
}

// sticksFarOut reports whether a ridge narrows, and lies along a crease on which no move was taken at the top of the ladder of radii.
func (q *inquiry) sticksFarOut(r *tail.Ridge) bool {
	return r.Narrowing(10) > 0.2 && q.chain.Sampler.Noise().Family != noise.Coordinate &&
		slices.ContainsFunc(q.doubts, func(d doubt) bool { return d.kind == "ridge" && sphere.Distance(d.direction, r.Direction()) < 0.05 })
}

// frozenRay returns a direction in which no move is taken far out, because a step overshoots or a proposal is too narrow.
func (q *inquiry) frozenRay(ctx context.Context) ([]float64, error) {
	for _, d := range q.decays {
		if d.Trend == drift.Frozen && q.freezesForGood(d.Direction) {
			return d.Direction, nil
		}
	}
	for _, r := range q.Ridges { // the weights of a fresh proposal are largest where the tail is heaviest
		if !q.chain.Sampler.Traits().Fresh || !q.isLong(&r) {
			continue
		}
		if stuck, err := q.firstStuck(ctx, [][]float64{r.Top().Point}); err != nil || stuck != nil {
			return r.Direction(), err
		}
	}
	return q.frozenCrease, nil
}

// isFrozenAlong reads a ray at the top of the ladder, where there is one.
func (q *inquiry) isFrozenAlong(direction []float64) bool {
	if q.chain.OnlyFloat64() {
		return false
	}
	d, err := q.field.Decay(direction)
	return err == nil && d.Trend == drift.Frozen && q.freezesForGood(direction)
}

// freezesForGood reports whether few moves at the top of the ladder mean still fewer beyond it.
func (q *inquiry) freezesForGood(direction []float64) bool {
	traits := q.chain.Sampler.Traits()
	return !traits.Bounded && !traits.Unadjusted &&
		(traits.Fresh || q.chain.BlackBox != nil || isSteep(q.chain.Model, model.NewPoint(sphere.Scaled(q.field.Radius, direction)...)))
}

// isSteep tells a gradient that has grown without bound from one that is merely large.
func isSteep(m *model.Model, at model.Point) bool {
	_, gradient := m.LogDensity(at)
	return floats.Norm(gradient, math.Inf(1)) > 1e12
}

func (q *inquiry) settleFrozen(ctx context.Context, ray []float64) error {
	if q.Result.Proper != nil {
		q.decide(Subgeometric, ray, "far out along %s no move is taken, so no geometric rate can hold; with a Metropolis test and a proper target it still converges", drift.FormatDirection(ray))
	} else {
		q.withdraw(ray, "no move is taken far out")
	}
	q.holdFluid("a limit stands still along", ray)
	return q.findFrozen(ctx, ray, nil)
}

// withdraw says what was seen where the chain may not converge at all. It takes back any verdict of the flows.
func (q *inquiry) withdraw(direction []float64, what string) {
	open := "the target is not known to be proper; a proper prior on each parameter would settle it"
	if q.Result.Proper != nil {
		open = "with no Metropolis test the chain need not converge; with mala it would"
	}
	reason, others := fmt.Sprintf("%s along %s, but %s", what, drift.FormatDirection(direction), open), q.Reasons
	if q.Ergodicity != Inconclusive {
		others = nil
	}
	q.decide(Inconclusive, direction, "%s", reason)
	q.Reasons = append(q.Reasons, others...)
}

// settleSlow takes the verdict and the exponent from the slowest ridge.
func (q *inquiry) settleSlow(ctx context.Context, t *trial) error {
	direction := t.ridge.Direction()
	// A proposal with heavy tails may leap home from anywhere, unless it is refused.
	if q.Noise.P.Known() && !t.movesCease() {
		if q.Ergodicity == Geometric {
			q.decide(Inconclusive, direction, "the chain is slow on a ridge along %s, but its heavy-tailed proposals may make up for that; normal ones would settle it", drift.FormatDirection(direction))
		}
		return nil
	}
	if q.Result.Proper == nil || q.chain.Sampler.Traits().Unadjusted && !q.driftsHome() {
		q.withdraw(direction, "the chain is slow on a ridge")
		return nil
	}
	q.decide(Subgeometric, direction, "along %s, halving the distance takes about r^%.2f steps, so no geometric rate can hold", drift.FormatDirection(direction), 1+t.beta)
	if q.Beta, q.BetaError = maybe.Number(t.beta), maybe.Number(t.betaError); t.byWidth {
		q.Reasons = append(q.Reasons, "too few moves were taken there to measure that power, so it is a rough one from the width of the ridge")
	}
	for _, r := range t.known() {
		steps := r.Halving * r.Midway
		q.Measured.Halvings = append(q.Measured.Halvings, Halving{r.distance * r.Midway, steps, steps * r.Error})
	}
	if heaviest := q.Heaviest(); t.ridge.Trend == tail.Power && t.ridge.IsEven() && q.pole == nil && q.sticky == "" { // a Bessel process of dimension −α
		q.Rate.Kind, q.Rate.Exponent, q.CLT.Growth = RatePower, maybe.Number(heaviest.Exponent/2), maybe.Number(heaviest.Exponent/2-1)
	}
	if t.beta > float64(q.Fluid.Beta)+0.01+2*t.betaError || t.byWidth {
		q.holdFluid("on this time scale a limit stands still on the ridge along", direction)
	}
	if isWide(*t.ridge) || len(t.known()) == 0 {
		return nil
	}
	return q.findSlowRidge(ctx, t)
}

// driftsHome reports whether a chain with no test comes back: nothing throws it, and on each ridge its drift outruns its noise.
func (q *inquiry) driftsHome() bool {
	return q.calm && q.obstacleOffRidges(drift.Fading) == "" && !slices.ContainsFunc(q.trials, func(t trial) bool {
		return t.conduct == unclear || t.ridge.Trend != tail.Light || !t.ridge.IsEven()
	})
}
