package stability

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// A user's own chain has no target to give a drift function. Where its field is
// continuous and stable, the time to drain serves as one, and light tails make that geometric.

// tryNearOrigin runs a few chains where no ray looks, and returns a step that they cannot take.
func tryNearOrigin(ctx context.Context, c *chain.Chain) error {
	home := model.NewPoint(c.Model.Step().Home()...)
	plan := ensemble.Plan{Key: c.Key("near"), Task: "trying steps", Chains: 32, Steps: 256, Start: func(int) model.Point { return home }}
	err := ensemble.Run(ctx, c, plan, func(ensemble.Outcome) error { return nil })
	if errors.Is(err, chain.ErrEscaped) || errors.Is(err, chain.ErrOutOfRange) {
		return nil
	}
	return err
}

// homeDoubts say why a chain that comes back from the tails may yet not converge.
func (e *evidence) homeDoubts() (reasons []string) {
	step := e.field.Chain.Model.Step()
	if a := step.Average(); a.Sampled == nil && a.Listed == nil {
		reasons = append(reasons, "the step draws nothing, so the chain cannot forget its start")
	}
	// Where far steps contract, any moment brings a chain back from a long jump in time.
	switch own, near := e.field.Own, step.TailsWithin(e.field.Radius); {
	case near.Moments == 0:
		reasons = append(reasons, "no moment of the steps from near the origin could be bounded: a denominator, or the argument of a logarithm, may vanish")
	case !own.Leaps && (near.Moments < own.Tails.Moments || own.Tails.Light() && !near.Light()):
		reasons = append(reasons, "steps from near the origin may have heavier tails than those far out, and would then set the rate")
	}
	return reasons
}

// inspectOwn notes what the flows cannot show, and withdraws an escape that it may undo.
func (e *evidence) inspectOwn(ctx context.Context) error {
	f := e.field
	for _, reason := range e.homeDoubts() {
		e.doubts = append(e.doubts, doubt{reason, reason, nil})
	}
	if f.Chain.Dim() == 1 || f.Obstacle != "" {
		return nil
	}
	if e.escape != nil {
		if err := e.inspectEscape(); err != nil {
			return err
		}
	}
	if e.slider != nil {
		e.inspectLayers()
	} else if bounded := e.bounded(); bounded != nil {
		e.doubt(e.onFace(bounded[:1], 1)[0], "the state space has faces, and with a drift that fades the layer beside them is too wide to average over")
	}
	for k := 0; k < len(f.Own.Rays) && e.doubts == nil; k += 3 {
		strips, err := e.findStrips(f.Own.Rays[k], 2)
		if err != nil {
			return err
		}
		for _, s := range strips {
			switch along := drift.FormatDirection(s.direction); {
			case !s.covered && e.slider != nil:
				e.doubt(s.direction, "the step changes on or across a strip along %s, which no burst reaches", along)
			case !s.covered:
				e.doubt(nil, "the step changes on or across a strip along %s, so stability of the flows alone gives no rate", along)
			case f.Chain.Dim() > 2 && f.Chain.Model.Step().Faces(s.direction, 1e-6) == nil:
				e.obstacleToRate = "the step changes across a cone through " + along + ", and in more than two dimensions such cones are not all visited"
			}
		}
	}
	switch {
	case e.doubts != nil:
	case e.slider != nil:
		return e.findDescent(ctx)
	case e.singular != nil:
		e.doubt(nil, "the field jumps along %s, so stability of the flows alone gives no rate", drift.FormatDirection(e.singular[0]))
	}
	return nil
}

// inspectEscape withdraws an escape that passes a strip or a face on which no burst was run.
func (e *evidence) inspectEscape() error {
	f, step := e.field, e.field.Chain.Model.Step()
	rays, within, slides := [][]float64{e.escape}, 0.02, e.escapingBranch().Slides
	if slides {
		rays, within = f.Own.Rays[:min(len(f.Own.Rays), 4)], 2
	} else if v, err := f.At(e.escape); err != nil {
		return err
	} else if floats.Norm(v.Turning(), 2) > 1e-3 { // a spiral meets every strip
		within = 2
	}
	seen := slides || step.Faces(e.escape, 1e-3) == nil
	if !seen && e.slider != nil { // the neighbours on that face were followed too
		seen, rays, within = true, f.Own.Rays[:min(len(f.Own.Rays), 4)], 2
	}
	for _, ray := range rays {
		strips, err := e.findStrips(ray, within)
		if err != nil {
			return err
		}
		seen = seen && !slices.ContainsFunc(strips, func(s band) bool { return !s.covered || !slides && step.Faces(s.direction, 1e-6) == nil })
	}
	if !seen {
		e.escape = nil
	}
	return nil
}

// judgeSteady gives the verdict on a user's own chain whose flows all come home at β = 0.
func (e *evidence) judgeSteady(r *Result) {
	switch tails := e.field.Own.Tails; {
	case !tails.Light():
		e.doubt(nil, "every flow comes home, but the steps are not known to have light tails, so the rate may be geometric or slower")
		r.Rate.TheoremExponent = maybe.Number(tails.Moments - 1)
	case e.obstacleToRate != "":
		e.doubt(nil, "every flow comes home, so the chain is stable, but that alone gives no geometric rate: %s", e.obstacleToRate)
	case e.slider != nil:
		r.Ergodicity, r.Rate.Kind = Geometric, RateGeometric
		r.Reasons = []string{"every flow comes home, a quadratic norm falls both inside and along each face and jump, and the steps have light tails"}
	default:
		r.Ergodicity, r.Rate.Kind = Geometric, RateGeometric
		r.Reasons = []string{"every flow comes home at a steady speed, the field has no jump, and the steps have light tails"}
	}
}

// finishOwn adds the verdicts that rest on no flow, and puts the result in the terms of a user's own chain.
func (e *evidence) finishOwn(ctx context.Context, r *Result) (err error) {
	f := e.field
	r.Assumed = r.Assumed[:2]
	if f.Chain.Model.Step().IsBlackBox() {
		r.Assumed = append(r.Assumed, "the step is a black box: it is bounded near the origin, has no structure between the rays, and its tails are those that the extremes of its noise show")
	} else {
		r.Assumed = append(r.Assumed, "draws beyond their quantiles at 1e-15 change no branch that matters")
		if f.Chain.Dim() > 1 && f.Own.SkipFree {
			r.Assumed = append(r.Assumed, "every strip on which the step differs shows in the zeros within the program")
		}
	}
	if e.slider != nil {
		r.Assumed = append(r.Assumed, "the layer beside each face and jump settles within a burst, and no state too rare to be seen there holds the chain for long")
	}
	noise := &r.Fluid.Conditions[0]
	switch p := f.Moments(); {
	case f.Own.Leaps:
		noise.Status, noise.Evidence = Fails, "the steps grow with the radius"
	case p <= 1:
		noise.Status, noise.Evidence = Assumed, "no moment of order above 1 was found for the step"
	}
	if f.Moments() == 0 {
		r.Noise.P = maybe.None()
	}

	switch {
	case e.escape != nil:
		r.Reasons = []string{e.escapeReason()}
	case r.Rate.Kind == RateStretched && (!f.Own.Tails.Light() || slices.ContainsFunc(e.decays, fadesWithItsNoise)):
		r.Rate = Rate{RateUnknown, maybe.None(), r.Rate.TheoremExponent}
	case f.Own.Leaps:
		err = e.judgeGrowth(ctx, r)
	case r.Ergodicity == Inconclusive && f.Chain.Dim() == 1 && f.Own.SkipFree && f.Own.Tails.Light():
		err = e.judgeLine(r)
	}
	if err == nil && (r.Ergodicity == Geometric || r.Ergodicity == Subgeometric) {
		var i int
		if i, err = collapsingCoordinate(ctx, f.Chain); i >= 0 {
			r.decide(Inconclusive, r.Slowest, "the chain comes back from the tails, but %s then closes in on a value by ever smaller moves, so it may not converge in total variation; noise that does not vanish there would settle it", f.Chain.Model.Parameters()[i])
		}
	}
	if r.Ergodicity == NotErgodic {
		r.add(e.ownExplosion(r))
	}
	if r.Ergodicity != Inconclusive {
		r.Serious = new(r.Ergodicity == NotErgodic)
	}
	return err
}

func fadesWithItsNoise(d drift.Decay) bool { return d.Trend == drift.Fading && !d.Noisy }

// judgeLine decides a chain on a line whose drift fades like 1/r or faster at one end, by the dimension of its Bessel limit.
func (e *evidence) judgeLine(r *Result) error {
	worst, returns := math.Inf(-1), e.homeDoubts() == nil
	var slowest []float64
	for _, d := range e.field.Decays {
		if d.OutrunsNoise() { // and it does not escape
			v, err := e.field.At(d.Direction)
			if err != nil {
				return err
			}
			returns = returns && v.Climb() < 0
			continue
		}
		if !d.Noisy || d.Trend != drift.Still && (d.Trend != drift.Fading || d.Error > 1e-6) {
			returns = false
			continue
		}
		dimension, uncertainty, err := e.field.Bessel(d.Direction)
		if err != nil {
			return err
		}
		if d.Exponent > 1+1e-5 { // x·Δ tends to 0, however large it still is
			dimension, uncertainty = 1, 0
		}
		if dimension > uncertainty {
			r.Ergodicity, r.Slowest, r.Beta, r.BetaError = NotErgodic, d.Direction, maybe.None(), maybe.None()
			r.Reasons = []string{fmt.Sprintf("along %s the drift is too weak for the noise: the limit is a Bessel process of dimension %.3g, and above 0 there is no stationary law", drift.FormatDirection(d.Direction), dimension)}
			return nil
		}
		if returns = returns && dimension < -uncertainty; dimension > worst {
			worst, slowest = dimension, d.Direction
		}
	}
	if returns && slowest != nil {
		r.Ergodicity, r.Slowest, r.Beta, r.BetaError = Subgeometric, slowest, 1, 0
		r.Rate.Kind, r.Rate.Exponent, r.CLT.Growth = RatePower, maybe.Number(-worst/2), maybe.Number(-worst/2-1)
		r.Reasons = []string{fmt.Sprintf("the drift fades like 1/r, so the limit is a Bessel process, and its dimension of %.3g is below 0", worst)}
	}
	return nil
}
