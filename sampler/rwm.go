package sampler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// Proposals lists the laws of rwm's noise.
func Proposals() []string {
	return []string{noise.Normal: "normal", noise.Uniform: "uniform", noise.StudentT: "student-t"}
}

// The range of a Student-t proposal's degrees of freedom. Below it, draws overflow.
const minDF, maxDF = 0.1, 1e6

// The best acceptance of a random walk along one line, and in many dimensions.
const lineAcceptance, walkAcceptance = 0.44, 0.234

// newRandomWalk is Metropolis with the proposal x + σZ.
func newRandomWalk(s Settings, r rule) (rule, error) {
	proposal := cmp.Or(s.Proposal, "normal")
	family := noise.Family(slices.Index(Proposals(), proposal))
	switch {
	case family < 0:
		return r, unknown("proposal", s.Proposal, Proposals())
	case family == noise.StudentT && !(minDF <= s.DF && s.DF <= maxDF):
		return r, fault.Inputf("a student-t proposal needs positive degrees of freedom (--df), from %g to %g", minDF, maxDF)
	case family != noise.StudentT && s.DF != 0:
		return r, fault.Inputf("degrees of freedom (--df) go with --proposal student-t")
	case family == noise.StudentT:
		proposal += fmt.Sprintf("(%g)", s.DF)
	}
	r.detail, r.step, r.law.Family, r.law.DF = proposal+" proposal", walk, family, s.DF
	r.traits = Traits{Symmetric: true, Bounded: true, Acceptance: walkAcceptance}
	if r.law.Dim == 1 {
		r.traits.Acceptance = lineAcceptance
	}
	return r, nil
}

func walk(scale Scale, from Site, z *graph.Node) Move {
	kick := scale.Apply(z)
	end, increment := from.Move(kick)
	return Move{Kick: kick, Pull: z.Number(0).Repeat(z.Len), End: end, Increment: increment, LogRatio: increment}
}
