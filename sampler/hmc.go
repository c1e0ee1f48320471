package sampler

import (
	"cmp"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
)

// The default and the limit of the length of hmc's trajectory.
const DefaultLeapfrogs, MaxLeapfrogs = 10, 100_000

// hamiltonianAcceptance is Stan's default.
const hamiltonianAcceptance = 0.8

// newHamiltonian draws a momentum Z, takes leapfrog steps, and tests the change
// in energy. With L the scale, LL' is the squared step size times the inverse metric.
func newHamiltonian(s Settings, r rule) (rule, error) {
	steps := cmp.Or(s.Leapfrogs, DefaultLeapfrogs)
	if steps < 1 || steps > MaxLeapfrogs {
		return r, fault.Inputf("the number of leapfrog steps must be from 1 to the limit of %d, not %d", MaxLeapfrogs, steps)
	}
	r.detail, r.stride = fault.Count(steps, "leapfrog step"), float64(steps)
	r.traits = Traits{Gradient: true, Leapfrogs: steps, Acceptance: hamiltonianAcceptance}
	// This graph grows with the steps, so the engine asks for it only where it needs exact arithmetic.
	r.step = func(scale Scale, from Site, z *graph.Node) Move {
		zero := z.Number(0)
		total, impulse := Move{Kick: zero, Pull: zero, End: from, Increment: zero, LogRatio: zero}, zero
		for range steps {
			move, m := steer(scale, Site.Gradient, total.End, z, impulse)
			total, impulse = Move{
				Kick: total.Kick.Add(move.Kick), Pull: total.Pull.Add(move.Pull), End: move.End,
				Increment: total.Increment.Add(move.Increment), LogRatio: total.LogRatio.Add(move.LogRatio),
			}, impulse.Add(m)
		}
		return total
	}
	return r, nil
}

// Leapfrog is one step of a trajectory: mala's proposal with the momentum for its
// noise, whose log ratio is the fall in energy. The momentum comes in two halves
// to be added, the one that was drawn and the sum of the impulses since.
func Leapfrog(scale Scale, from Site, momentum *graph.Node) Move {
	drawn, gained := halves(momentum)
	move, impulse := steer(scale, Site.Gradient, from, drawn, gained)
	move.Impulse = impulse
	return move
}
