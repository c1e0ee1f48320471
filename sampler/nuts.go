package sampler

import (
	"cmp"
	"fmt"
	"math"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// The default and the limit of the doublings of a trajectory.
const DefaultMaxDepth, DeepestTree = 10, 20

// newNoUTurn is Stan's multinomial No-U-Turn sampler. Its noise is a momentum, and one uniform that decides the tree.
func newNoUTurn(s Settings, r rule) (rule, error) {
	depth := cmp.Or(s.MaxDepth, DefaultMaxDepth)
	if depth < 1 || depth > DeepestTree {
		return r, fault.Inputf("the largest tree depth must be from 1 to the limit of %d, not %d", DeepestTree, depth)
	}
	// On a flat target the start and the end are uniform over the two halves of a full tree.
	half := math.Ldexp(1, depth-1)
	r.detail, r.stride, r.law.Uniforms = fmt.Sprint("max depth ", depth), math.Sqrt((7*half*half-1)/6), 1
	r.traits = Traits{Gradient: true, MaxDepth: depth, Acceptance: hamiltonianAcceptance}
	return r, nil
}

// A Transition describes one step of nuts, as Stan's output does.
type Transition struct {
	Depth, Leapfrogs int
	Divergent, Moved bool
	accepted         float64
}

// Acceptance is the mean of min(1, exp(fall in energy)) over the leapfrog steps.
func (t Transition) Acceptance() float64 { return t.accepted / float64(t.Leapfrogs) }
