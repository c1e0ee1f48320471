package sampler

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// The default and the limit of the doublings of a trajectory.
const DefaultMaxDepth, DeepestTree = 10, 20

// divergence is the rise in energy at which a trajectory is given up.
const divergence = 1000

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
	// Acceptance is the mean of min(1, exp(fall in energy)) over the leapfrog steps.
	Acceptance       float64
	Divergent, Moved bool
}

// A Tree is one chain's step of nuts, as a machine that is shown one point of the
// trajectory at a time. So chains can share a leapfrog program, each at its own stage.
//
// A point holds the two halves of the momentum (see [Leapfrog]), the fall in energy
// since the start, and then whatever else its owner needs to go on from it.
// To run backward is to negate the momentum.
type Tree struct {
	Transition
	// Sample is the point chosen so far.
	Sample []float64

	dim, maxDepth int
	turns         uint64 // a bit for each doubling, from the top: whether to change ends
	random        rand.PCG

	rear, candidate       []float64 // the end that is not growing, and the choice within the new subtree
	weight, subtreeWeight float64   // logarithms
	leaves                int       // of the new subtree
	spans                 []span    // the old tree, then the complete subtrees of the new one
}

// NewTree returns a tree over points of that length.
func NewTree(s Sampler, length int) *Tree {
	return &Tree{
		dim: s.Scale().Dim(), maxDepth: s.Traits().MaxDepth,
		Sample: make([]float64, length), rear: make([]float64, length), candidate: make([]float64, length),
	}
}

// Start begins at a point, and leaves there the point to take a leapfrog step from.
// The uniform on (−1, 1) fixes every random choice.
func (t *Tree) Start(point []float64, uniform float64) {
	key := noise.Key(math.Float64bits(uniform))
	t.random.Seed(uint64(key.Derive(0)), uint64(key.Derive(1)))
	t.Transition, t.turns, t.weight, t.spans = Transition{}, uint64((uniform+1)*0x1p52)<<11, 0, t.spans[:0]
	copy(t.Sample, point)
	copy(t.rear, point)
	t.reverse(t.rear)
	t.push(point)
	t.double(point)
}

// Grow takes the point that a leapfrog step reached. It reports whether the
// transition is done, and if not, whether it put another point there to go on from.
func (t *Tree) Grow(point []float64) (done, replaced bool) {
	weight := point[2*t.dim]
	if math.IsNaN(weight) {
		weight = math.Inf(-1)
	}
	t.Leapfrogs++
	t.Acceptance += (math.Exp(min(weight, 0)) - t.Acceptance) / float64(t.Leapfrogs)
	if t.Divergent = weight < -divergence; t.Divergent {
		return true, false
	}
	// Within a subtree, each point is chosen in proportion to its weight.
	if t.subtreeWeight = logAddExp(t.subtreeWeight, weight); t.leaves == 0 || t.chance(weight-t.subtreeWeight) {
		copy(t.candidate, point)
	}
	t.push(point)
	t.leaves++
	for pairs := t.leaves; pairs%2 == 0; pairs /= 2 {
		if t.mergeTurns() {
			return true, false
		}
	}
	if t.leaves < 1<<t.Depth {
		return false, false
	}

	// The new subtree is favoured over the old tree, which carries the chain further.
	t.Depth++
	if t.chance(t.subtreeWeight - t.weight) {
		t.Sample, t.candidate, t.Moved = t.candidate, t.Sample, true
	}
	t.weight = logAddExp(t.weight, t.subtreeWeight)
	if t.mergeTurns() || t.Depth == t.maxDepth {
		return true, false
	}
	return false, t.double(point)
}

// double begins a subtree at a random end, and reports whether that is the other one.
func (t *Tree) double(point []float64) bool {
	turn := t.turns>>63 == 1
	t.turns, t.leaves, t.subtreeWeight = t.turns<<1, 0, math.Inf(-1)
	if turn {
		for i := range point {
			point[i], t.rear[i] = t.rear[i], point[i]
		}
		t.spans[0].reverse()
	}
	return turn
}

func (t *Tree) reverse(point []float64) { floats.Scale(-1, point[:2*t.dim]) }

// chance is true with probability min(1, exp(logOdds)).
func (t *Tree) chance(logOdds float64) bool {
	return float64(t.random.Uint64()>>11)*0x1p-53 < math.Exp(logOdds)
}

func logAddExp(a, b float64) float64 { return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b))) }
