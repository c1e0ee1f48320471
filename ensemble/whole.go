package ensemble

import (
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/model"
)

// WholeCoordinates marks those that a user's own chain keeps to whole numbers, in a short run from a whole state.
func WholeCoordinates(ctx context.Context, c *chain.Chain) ([]bool, error) {
	const steps = 32
	step := c.Model.Step()
	whole := slices.Repeat([]bool{step != nil}, c.Dim())
	if step == nil {
		return whole, nil
	}
	plan := Plan{Key: c.Key("whole"), Chains: 16, Steps: steps, Record: EvenSteps(steps, steps), Start: func(int) model.Point { return model.NewPoint(step.Home()...) }}
	return whole, Run(ctx, c, plan, func(o Outcome) error {
		for i, x := range o.Path {
			whole[i%len(whole)] = whole[i%len(whole)] && x == math.Trunc(x)
		}
		return nil
	})
}
