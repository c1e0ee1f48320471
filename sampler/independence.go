package sampler

import "github.com/fluidlim/fluidlim/internal/graph"

// newIndependence is Metropolis-Hastings with the proposal LZ, wherever the chain is.
func newIndependence(_ Settings, r rule) (rule, error) {
	r.step, r.traits = independent, Traits{Fresh: true}
	return r, nil
}

func independent(scale Scale, from Site, z *graph.Node) Move {
	kick := scale.Apply(z)
	end, increment := from.Jump(kick)
	// log q(x) − log q(y) = (|z|² − |L⁻¹x|²)/2.
	logRatio := increment.Add(z.Square().Sub(scale.Solve(from.Position()).Square()).Sum().Times(0.5))
	return Move{Kick: kick, Pull: from.Position().Neg(), End: end, Increment: increment, LogRatio: logRatio}
}
