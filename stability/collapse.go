package stability

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/model"
)

// A chain that closes in on a value without reaching it, as x·exp(z − 1) does on 0, comes back from the
// tails. But it is not irreducible, and its distance to that limit in total variation stays 1.

// Paths are read in windows of so many steps, which begin at 0 and at each power of two up to lastWindow.
const windowSteps, lastWindow = 16, 1 << 16

// collapsingCoordinate runs chains from a generic state near the origin, and returns a coordinate whose moves dwindle away, or −1.
func collapsingCoordinate(ctx context.Context, c *chain.Chain) (int, error) {
	step, dim := c.Model.Step(), c.Dim()
	start := step.Home()
	floats.AddScaled(start, 1/math.Pi, step.Fold(c.Key("collapse").Direction(dim)))
	home := model.NewPoint(step.Clamp(start)...)
	plan := ensemble.Plan{Key: c.Key("collapse"), Task: "running near the origin", Chains: 16, Steps: lastWindow + windowSteps}
	plan.Start = func(int) model.Point { return home }
	for first := int64(0); first <= lastWindow; first = max(2*first, 2*windowSteps) {
		for k := range int64(windowSteps + 1) {
			plan.Record = append(plan.Record, first+k)
		}
	}
	found, path := -1, make([]float64, len(plan.Record))
	err := ensemble.Run(ctx, c, plan, func(o ensemble.Outcome) error {
		for i := 0; i < dim && found < 0; i++ {
			for k := range path {
				path[k] = o.Path[k*dim+i]
			}
			if dwindles(path) {
				found = i
			}
		}
		return nil
	})
	return found, unlessUnreadable(err)
}

// dwindles reports whether moves end at nothing, by way of ever smaller ones. A queue that stays empty has none of those.
func dwindles(path []float64) bool {
	var largest, latest float64
	small := 0
	for window := range slices.Chunk(path, windowSteps+1) {
		latest = 0
		for k := range windowSteps {
			move := math.Abs(window[k+1] - window[k])
			if largest, latest = max(largest, move), max(latest, move); move > 0 && move < 1e-6*largest {
				small++
			}
		}
	}
	return small >= 3 && latest <= 1e-20*largest
}
