package sampler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// randomWalk is Metropolis with the proposal x + σZ.
type randomWalk struct {
	scale Scale
	law   noise.Law
}

// Proposals lists the laws of rwm's noise.
func Proposals() []string {
	return []string{noise.Normal: "normal", noise.Uniform: "uniform", noise.StudentT: "student-t"}
}

// The range of a Student-t proposal's degrees of freedom. Below it, draws overflow.
const minDF, maxDF = 0.1, 1e6

func newRandomWalk(s Settings, scale Scale) (Sampler, error) {
	family := noise.Family(slices.Index(Proposals(), cmp.Or(s.Proposal, "normal")))
	switch {
	case family < 0:
		return nil, unknown("proposal", s.Proposal, Proposals())
	case family == noise.StudentT && !(minDF <= s.DF && s.DF <= maxDF):
		return nil, fault.Inputf("a student-t proposal needs positive degrees of freedom (--df), from %g to %g", minDF, maxDF)
	case family != noise.StudentT && s.DF != 0:
		return nil, fault.Inputf("degrees of freedom (--df) go with --proposal student-t")
	}
	return randomWalk{scale, noise.Law{Family: family, Dim: scale.Dim(), DF: s.DF}}, nil
}

func (s randomWalk) Step(from Site, z *graph.Node) Move {
	kick := s.scale.Apply(z)
	end, increment := from.Move(kick)
	return Move{Kick: kick, Pull: z.Number(0).Repeat(z.Len), End: end, Increment: increment, LogRatio: increment}
}

func (s randomWalk) Noise() noise.Law              { return s.law }
func (s randomWalk) Symmetric() bool               { return true }
func (s randomWalk) Scale() Scale                  { return s.scale }
func (s randomWalk) WithScale(scale Scale) Sampler { return randomWalk{scale, s.law} }

func (s randomWalk) String() string {
	proposal := Proposals()[s.law.Family]
	if s.law.Family == noise.StudentT {
		proposal += fmt.Sprintf("(%g)", s.law.DF)
	}
	return fmt.Sprintf("rwm, %s proposal, %v", proposal, s.scale)
}
