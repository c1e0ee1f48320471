package chain

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A Growth is the mean of log(|Φₖ₊₁|/|Φₖ|) far out, for a chain whose steps are in proportion to its state.
type Growth struct {
	Rate, StdErr float64
	// Largest is the size of the largest term, and Steps the number of terms from each chain.
	Largest float64
	Steps   int
	// Heading is where the first chain ended.
	Heading []float64
}

// Growth runs a user's own chain from a direction, and scales it back to the
// radius after each step. A factor past e^±200 counts as that.
func (c *Chain) Growth(ctx context.Context, direction []float64, radius float64, steps int) (Growth, error) {
	const lanes, limit = 32, 200
	t, g := c.newOwnTile(lanes), Growth{Steps: steps}
	for lane := range lanes {
		t.streams.Seed(lane, c.Key("growth").Derive(uint64(lane)))
		setColumn(t.state, lanes, lane, c.own.Clamp(sphere.Scaled(radius, direction)))
	}
	sums, x := make([]float64, lanes), make([]float64, c.Dim())
	for step := -steps / 4; step < steps; step++ { // the first steps only let the direction settle
		if ctx.Err() != nil {
			return g, ctx.Err()
		}
		c.Model.Spend(lanes)
		t.streams.Draw()
		t.plain.Run()
		for lane := range lanes {
			if readColumn(t.next, lanes, lane, x); t.bad[lane] != 0 {
				var err error
				from := model.NewPoint(column(t.state, lanes, lane)...)
				if x, _, err = c.own.stepExactly(c.own.exactStep(), from, column(t.streams.Draws, lanes, lane)); err != nil {
					return g, err
				}
			}
			length := floats.Norm(x, 2)
			if term := max(-limit, min(math.Log(length/radius), limit)); step >= 0 {
				sums[lane], g.Largest = sums[lane]+term, max(g.Largest, math.Abs(term))
			}
			for i := 0; i < len(x) && length > 0; i++ {
				t.state[i*lanes+lane] = max(c.own.Lower[i], min(x[i]/length*radius, c.own.Upper[i]))
			}
		}
	}
	var rates moments.Vector
	for _, sum := range sums {
		rates.Add(sum / float64(steps))
	}
	g.Rate, g.StdErr, g.Heading = rates.Mean()[0], rates.StdErr()[0], sphere.Unit(column(t.state, lanes, 0))
	return g, nil
}
