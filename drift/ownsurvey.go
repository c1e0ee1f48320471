package drift

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// Own is what a survey finds about the steps of a user's own chain.
type Own struct {
	// Rays are the surveyed directions, all within the chain's cone.
	Rays [][]float64
	// Tails bound those of a step far out.
	Tails draw.Tails
	// Leaps means that steps grow with the radius. SkipFree means that they were seen not to.
	Leaps, SkipFree bool

	meter   ownMeter
	longest float64 // the reach of a step at the top rung
	fault   error   // a step that the chain cannot take
}

const oscillates = "the step rounds the state or takes its sine, so its drift need not have a limit along a ray"

// surveyOwn is [Survey] for a user's own chain.
func surveyOwn(ctx context.Context, c *chain.Chain) (*Field, error) {
	f := &Field{Chain: c, Beta: math.NaN(), Threshold: 1e-3, Own: &Own{meter: newOwnMeter(ctx, c)}}
	step := c.Model.Step()
	for i, name := range c.Model.Parameters() {
		if math.IsNaN(step.Side(i)) {
			f.Obstacle = fmt.Sprintf("%s is bounded on both sides, so it has no tail to follow, and the drift of any other coordinate would have to be averaged over it", name)
			return f, nil
		}
	}
	for _, direction := range genericDirections(c) {
		f.Own.Rays = sphere.AddNew(f.Own.Rays, step.Fold(direction), 1e-6)
	}
	err := f.climbOwn(ctx)
	switch {
	case errors.Is(err, chain.ErrBadStep):
		f.Beta, f.Obstacle, f.Own.fault, err = math.NaN(), err.Error(), err, nil
	case errors.Is(err, chain.ErrOutOfRange) && step.Oscillates():
		f.Obstacle, err = oscillates, nil
	case errors.Is(err, chain.ErrOutOfRange):
		f.Beta, f.Obstacle, f.Own.SkipFree, err = math.NaN(), fmt.Sprintf("the tails cannot be read: %v", err), false, nil
	}
	return f, err
}

func (f *Field) climbOwn(ctx context.Context) (err error) {
	own := f.Own
	if f.Radius, err = f.ownTop(UsualTop, func(mean chain.Mean) float64 { return mean.Spread }); err != nil {
		return err
	}
	f.actual = &meter{chain: f.Chain, own: &own.meter}
	f.limiting = f.actual
	if f.boundSteps(); own.Leaps {
		return nil
	}
	if own.meter.Oscillates() {
		f.Obstacle = oscillates
		return nil
	}
	if top, err := f.ownTop(f.Radius, func(mean chain.Mean) float64 { return floats.Norm(mean.Drift, 2) }); err == nil {
		f.Radius = top
	} else if !errors.Is(err, chain.ErrOutOfRange) {
		return err
	}
	own.SkipFree, own.meter.tails = true, own.Tails
	for limit := f.mostFieldPoints(); ; {
		if f.Decays, err = f.DecaysAlong(ctx, own.Rays); err != nil {
			return err
		}
		if !slices.ContainsFunc(f.Decays, func(d Decay) bool { return d.uncertainty > resolved*d.speed }) || !own.meter.enlarge(limit) {
			break
		}
	}
	if !slices.ContainsFunc(f.Decays, func(d Decay) bool { return d.uncertainty > 1e-9*d.speed }) { // opposite draws cancel, so a few will do
		f.limiting = &meter{chain: f.Chain, own: new(own.meter.with(0, "drift"))}
	}
	f.findBeta()
	f.logGain = f.Beta * math.Log(f.Radius)
	if p := own.Tails.Moments; p <= 1 || p <= 1+f.Beta {
		f.Obstacle = describeMoments(p) + ", and a fluid limit needs p > 1 + β"
	}
	return nil
}

// mostFieldPoints is larger on a line, where a flow takes few readings.
func (f *Field) mostFieldPoints() int {
	if f.Chain.Dim() == 1 {
		return mostPoints / 8
	}
	return mostFlowPoints
}

// ownTop returns the highest rung, up to top, at which rounding is small beside some size on every ray.
func (f *Field) ownTop(top float64, size func(chain.Mean) float64) (radius float64, err error) {
	err = unresolved{}
	for _, radius := range slices.Backward(radii[2 : slices.Index(radii, top)+1]) {
		resolves := radius >= 1e4*f.Stride()
		for k := 0; k < len(f.Own.Rays) && resolves; k++ {
			mean, failure := f.Own.meter.mean(f.OwnState(f.Own.Rays[k], radius), true)
			if errors.Is(failure, chain.ErrOutOfRange) {
				err = failure
			} else if failure != nil {
				return 0, failure
			}
			resolves = failure == nil && mean.Rounding <= 1e-4*size(mean)
		}
		if resolves {
			return radius, nil
		}
	}
	return 0, err
}

type unresolved struct{}

func (unresolved) Error() string {
	return "no radius is both far beside a step, and near enough to resolve one"
}
func (unresolved) Is(target error) bool { return target == chain.ErrOutOfRange }

// boundSteps finds the tails of a step, and whether its reach grows with the radius.
// A jump of probability 1/r is below any bound at the top rung, so lower ones are tried too.
func (f *Field) boundSteps() {
	own, top := f.Own, slices.Index(radii, f.Radius)
	own.Tails = draw.Tails{Moments: math.Inf(1)}
	for _, ray := range own.Rays {
		reach := func(radius float64) draw.Reach { return own.meter.Reach(f.OwnState(ray, radius).Wide()) }
		far := reach(f.Radius)
		own.Tails, own.longest = own.Tails.Or(own.meter.Tails(f.OwnState(ray, f.Radius).Wide())), max(own.longest, far.Length)
		if far.Unseen && f.Chain.Dim() > 1 { // the field is then a fine staircase
			f.Threshold = 0.02
		}
		grows, usual := !(far.Length <= 1.01*reach(radii[top-1]).Length), max(far.Length, reach(1e3*f.Stride()).Length)
		for _, radius := range []float64{1e6, 1e9, 1e13} {
			grows = grows || radius*f.Stride() < f.Radius && reach(radius*f.Stride()).Length > 4*usual
		}
		if (grows || math.IsInf(far.Length, 1)) && !own.Leaps {
			own.Leaps, f.Obstacle = true, "along "+FormatDirection(ray)+" the steps grow with the radius, or have no bound, so the chain is not skip-free and has no fluid limit"
		}
	}
}
