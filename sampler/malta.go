package sampler

import (
	"cmp"
	"fmt"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
)

// DefaultCap is the largest norm of malta's gradient, unless another is given.
const DefaultCap = 1

// newTruncated is mala with ℓ·min(1, cap/|ℓ|) in place of ℓ.
func newTruncated(s Settings, r rule) (rule, error) {
	limit := cmp.Or(s.Cap, DefaultCap)
	if !(MinScale <= limit && limit <= MaxScale) {
		return r, fault.Inputf("the cap must lie within the limits %g and %g, not at %g", MinScale, MaxScale, limit)
	}
	capped := func(at Site) *graph.Node {
		gradient := at.Gradient()
		excess := gradient.Square().Sum().Sqrt().Div(gradient.Graph().Data([]float64{limit}))
		return excess.Plus(-1).Select(gradient.Div(excess), gradient)
	}
	r.detail, r.traits = fmt.Sprintf("cap %g", limit), Traits{Gradient: true, Bounded: true, Acceptance: langevinAcceptance}
	r.step = func(scale Scale, from Site, z *graph.Node) Move {
		move, _ := steer(scale, capped, from, z, z.Number(0))
		return move
	}
	return r, nil
}
