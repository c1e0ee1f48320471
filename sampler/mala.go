package sampler

import (
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// langevin is Metropolis-Hastings with the proposal x + LL'ℓ/2 + LZ, where ℓ = ∇log π and L is the scale.
type langevin struct{ scale Scale }

func newLangevin(s Settings, scale Scale) (Sampler, error) {
	if s.Proposal != "" && s.Proposal != "normal" || s.DF != 0 {
		return nil, fault.Inputf("mala's noise is normal: --proposal and --df go with --sampler rwm")
	}
	return langevin{scale}, nil
}

func (s langevin) Step(from Site, z *graph.Node) Move {
	slope := s.scale.ApplyTranspose(from.Gradient())
	kick, pull := s.scale.Apply(z), s.scale.Apply(slope).Times(0.5)
	end, increment := from.Move(kick.Add(pull))

	// The move back needs the noise −(z + m), for m the mean of the two slopes.
	// So log q(y, x) − log q(x, y) = (|z|² − |z + m|²)/2 = −m·(z + m/2).
	m := slope.Add(s.scale.ApplyTranspose(end.Gradient())).Times(0.5)
	logRatio := increment.Sub(m.Mul(z.Add(m.Times(0.5))).Sum())
	return Move{Kick: kick, Pull: pull, End: end, Increment: increment, LogRatio: logRatio}
}

func (s langevin) Noise() noise.Law              { return noise.Law{Family: noise.Normal, Dim: s.scale.Dim()} }
func (s langevin) Symmetric() bool               { return false }
func (s langevin) Scale() Scale                  { return s.scale }
func (s langevin) WithScale(scale Scale) Sampler { return langevin{scale} }
func (s langevin) String() string                { return "mala, " + s.scale.String() }
