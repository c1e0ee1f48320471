package sampler

import (
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// langevinAcceptance is the best in many dimensions, for a proposal that follows the gradient.
const langevinAcceptance = 0.574

// newLangevin is Metropolis-Hastings with the proposal x + LL'ℓ/2 + LZ, where ℓ = ∇log π and L is the scale.
func newLangevin(_ Settings, r rule) (rule, error) { return Langevin(r.scale).(rule), nil }

// Langevin returns mala at that scale.
func Langevin(scale Scale) Sampler {
	return rule{
		name: "mala", step: langevin, scale: scale, law: noise.Law{Family: noise.Normal, Dim: scale.Dim()},
		traits: Traits{Gradient: true, Acceptance: langevinAcceptance},
	}
}

func langevin(scale Scale, from Site, z *graph.Node) Move {
	move, _ := steer(scale, Site.Gradient, from, z, z.Number(0))
	return move
}

// steer makes the Langevin proposal that follows the field ℓ, with the noise z + carried.
// Only z counts as kick. It also returns m, the mean of the slopes L'ℓ at both ends.
func steer(scale Scale, field func(Site) *graph.Node, from Site, z, carried *graph.Node) (move Move, m *graph.Node) {
	slope := scale.ApplyTranspose(field(from))
	kick, pull := scale.Apply(z), scale.Apply(slope.Add(carried.Times(2))).Times(0.5)
	end, increment := from.Move(kick.Add(pull))

	// The move back from a noise p needs the noise −(p + m).
	// So log q(y, x) − log q(x, y) = (|p|² − |p + m|²)/2 = −m·(p + m/2).
	m = slope.Add(scale.ApplyTranspose(field(end))).Times(0.5)
	logRatio := increment.Sub(m.Mul(z.Add(carried).Add(m.Times(0.5))).Sum())
	return Move{Kick: kick, Pull: pull, End: end, Increment: increment, LogRatio: logRatio}, m
}
