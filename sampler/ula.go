package sampler

import "github.com/fluidlim/fluidlim/internal/graph"

// unadjustedAcceptance is how often mala must accept for its step to suit ula,
// whose bias grows with the share that the test would have refused.
const unadjustedAcceptance = 0.9

// newUnadjusted is mala without the Metropolis test.
func newUnadjusted(_ Settings, r rule) (rule, error) {
	r.traits = Traits{Gradient: true, Unadjusted: true, Acceptance: unadjustedAcceptance}
	r.step = func(scale Scale, from Site, z *graph.Node) Move {
		move := langevin(scale, from, z)
		move.LogRatio = z.Number(0)
		return move
	}
	return r, nil
}
