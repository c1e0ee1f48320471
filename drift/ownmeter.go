package drift

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// An ownMeter reads the mean step of a user's own chain. It is safe for concurrent use.
type ownMeter struct {
	*draw.Step
	ctx      context.Context
	chain    *chain.Chain
	steppers *parallel.Pool[*chain.Stepper]
	design   *draw.Design
	tails    draw.Tails // of the steps that it reads
}

// The sizes of designs, in points: the usual one, and the most for one reading and for the many of a flow.
const usualPoints, mostPoints, mostFlowPoints = 1 << 10, 1 << 20, 1 << 14

func newOwnMeter(ctx context.Context, c *chain.Chain) ownMeter {
	m := ownMeter{Step: c.Model.Step(), ctx: ctx, chain: c, steppers: &parallel.Pool[*chain.Stepper]{New: c.NewStepper}}
	return m.with(max(usualPoints, 128*m.Average().Outcomes()), "drift")
}

// affordable cuts the points of a design for a costly step.
func (m ownMeter) affordable(points int) int {
	const work = 1 << 26
	return min(points, work/(m.Cost()+30*m.Noise.Len))
}

// with returns a meter whose design has that many points, or as many as are affordable.
func (m ownMeter) with(points int, purpose string) ownMeter {
	m.design = m.NewDesign(min(points, max(m.affordable(points), 128*m.Average().Outcomes())), m.chain.Key(purpose))
	return m
}

// enlarge takes a larger design, of up to so many points, and reports whether that can help.
func (m *ownMeter) enlarge(limit int) bool {
	points := m.affordable(min(8*m.design.Points(), limit))
	if m.design.Replicates == 1 || points < 2*m.design.Points() {
		return false
	}
	*m = m.with(points, "drift")
	return true
}

// mean reads the nearest point within the bounds.
func (m ownMeter) mean(at model.Point, careful bool) (chain.Mean, error) {
	if m.chain.Model.CheckState(at.Float64s()) != nil {
		clamped := m.Clamp(at.Float64s())
		at = at.With(func(i int) (float64, bool) { return clamped[i], clamped[i] != at.At(i) })
	}
	stepper := m.steppers.Get()
	defer m.steppers.Put(stepper)
	return stepper.Mean(m.ctx, at, m.design, careful)
}

// read takes a point far along a ray.
func (m ownMeter) read(at model.Point) (reading, error) {
	if !m.InCone(at.Float64s()) {
		return reading{}, chain.ErrNoDensity
	}
	mean, err := m.mean(at, false)
	return reading{drift: mean.Drift, acceptance: mean.Moves, mobility: 1}, err
}

// unseen is the most that events as rare as one sample can add to the drift, which no standard error shows.
func (m ownMeter) unseen(mean chain.Mean, reach draw.Reach) float64 {
	samples, p := float64(m.design.Samples()), m.tails.Moments
	switch {
	case m.design.Replicates == 1:
	case reach.Unseen, m.tails.Light() && reach.Width > 20*mean.Longest:
		return reach.Width / samples
	case !m.tails.Light() && p > 1 && floats.Norm(mean.StdErr, 2) > mean.Rounding: // a heavy tail that its opposite does not cancel
		return reach.Width * math.Pow(draw.Rare*samples, 1/p) / samples / (1 - 1/p)
	case reach.Remote:
		return reach.Width * draw.Rare
	}
	return 0
}

// uncertainty bounds the length of a mean's error, with a wide margin.
func (m ownMeter) uncertainty(mean chain.Mean, reach draw.Reach) float64 {
	return 4*mean.Rounding + 6*floats.Norm(mean.StdErr, 2) + 10*m.unseen(mean, reach)
}

// measureOwn is [Measure] for a user's own chain. Its acceptance is the chance that the state changes.
func measureOwn(ctx context.Context, c *chain.Chain, at model.Point) (Estimate, error) {
	m := newOwnMeter(ctx, c)
	m.tails = m.Tails(at.Wide())
	reach := m.Reach(at.Wide())
	for {
		mean, err := m.mean(at, true)
		if err != nil {
			return Estimate{}, err
		}
		unseen := m.unseen(mean, reach)
		if max(floats.Norm(mean.StdErr, 2), unseen) > targetError*floats.Norm(mean.Drift, 2) && m.enlarge(mostPoints) {
			continue
		}
		e := Estimate{Drift: maybe.Numbers(mean.Drift), Acceptance: mean.Moves, Proposals: m.design.Points(), Arithmetic: mean.Arithmetic.String()}
		if m.design.Replicates == 1 {
			e.Proposals, e.Listed = m.design.Pairs, true
		} else {
			e.AcceptanceStdErr = math.Sqrt(max(mean.Moves*(1-mean.Moves), 0) / float64(m.design.Samples()))
		}
		moments := m.tails.Moments
		for i, stdErr := range mean.StdErr {
			if e.StdErr = append(e.StdErr, maybe.Number(max(stdErr, mean.Rounding, min(unseen, mean.Spread)))); moments <= 1 {
				e.StdErr[i], e.Caveat = maybe.None(), describeMoments(moments)+", so its mean may not exist"
			}
			if 0 < moments && moments <= 1 {
				e.Drift[i] = maybe.None()
			}
		}
		return e, nil
	}
}

func describeMoments(p float64) string {
	if p == 0 {
		return "no moment of the step could be bounded"
	}
	return fmt.Sprintf("the step is known to have moments only below p = %.4g", p)
}
