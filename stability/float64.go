package stability

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/model"
)

// mostFlowSize is the most values that a model may compute for its drift to be read out to radius 1e100.
// Each such reading evaluates all of it in exact arithmetic. Under nuts, which has no flows to follow, that gains less.
const mostFlowSize, mostNutsSize = 1500, 400

// analyzeInFloat64 judges a target by its ridges and by the growth of its
// gradient, as far out as float64 is accurate. It follows no fluid limit.
func analyzeInFloat64(ctx context.Context, c *chain.Chain, lambda float64) (Result, error) {
	t, err := explore(ctx, c.InFloat64())
	if err != nil {
		return Result{}, err
	}
	slopes, err := t.Slopes(ctx, searchAxes(c.Model.Parameters()))
	if err != nil {
		return Result{}, err
	}
	e := &evidence{
		field: &drift.Field{Chain: t.chain, Beta: math.NaN(), Obstacle: "this model was read in float64 only, so no fluid limit was followed"},
		time:  math.NaN(), inspected: c.BlackBox == nil, explored: t,
	}
	e.doubts = []doubt{{"obstacle", e.field.Obstacle, nil}}
	if len(slopes) == 0 {
		e.doubts[0].reason = "no ray from the bulk keeps a density: the support may be bounded, or far from the origin, so there is no tail to follow"
		return e.judge(lambda), nil
	}
	traits, nearest := c.Sampler.Traits(), math.Inf(1)
	for _, s := range slopes {
		e.field.Radius, nearest = max(e.field.Radius, math.Pow10(int(math.Log10(s.Reach)))), min(nearest, s.Reach)
		d := drift.Decay{Direction: s.Direction, Trend: drift.Steady, Error: 0.01}
		switch power := math.Round(100*s.Power) / 100; {
		case math.IsNaN(power):
			d.Trend = drift.Unsettled
		case power < 0:
			d.Trend, d.Exponent = drift.Fading, -power
		case traits.Fresh:
			d.Trend, d.Exponent = drift.Growing, -1
		case power > 0 && !traits.Bounded:
			d.Trend, d.Exponent = drift.Growing, -power
		}
		// The error of a step grows with the gradient, so where that keeps pace with the distance a chain that sticks stays stuck.
		if e.decays = append(e.decays, d); d.Trend == drift.Growing && d.Exponent <= -1 && e.frozenCrease == nil {
			stuck, err := burst.Stuck(ctx, t.chain, slices.Repeat([]model.Point{model.NewPoint(s.Sound[len(s.Sound)-1]...)}, 8), 64, c.Key("rays"))
			if err = unlessUnreadable(err); err != nil {
				return Result{}, err
			} else if count(stuck) == 8 {
				e.frozenCrease = s.Direction
			}
		}
	}
	result := e.judge(lambda)
	result.Assumed = append(result.Assumed[:1], fmt.Sprintf("the tails go on as they are where float64 gives out, which on some rays is at radius %.2g", nearest))
	return result, e.refine(ctx, &result)
}
