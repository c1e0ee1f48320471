package sampler

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/noise"
)

// divergence is the rise in energy at which a trajectory is given up.
const divergence = 1000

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

	Limit

	dim    int
	turns  uint64 // a bit for each doubling, from the top: whether to change ends
	random rand.PCG

	rear, candidate       []float64 // the end that is not growing, and the choice within the new subtree
	weight, subtreeWeight float64   // sums of exp(fall in energy − level)
	level                 float64
	leaves                int    // of the new subtree
	spans                 []span // the old tree, then the complete subtrees of the new one
}

// A Limit ends a tree that has not turned.
type Limit struct {
	MaxDepth int
	// FirstMove ends it once it has left its start, which no later doubling undoes. That shows whether it moves, but not where.
	FirstMove bool
}

// NewTree returns a tree over points of that length.
func NewTree(s Sampler, length int) *Tree {
	return &Tree{
		dim: s.Scale().Dim(), Limit: Limit{MaxDepth: s.Traits().MaxDepth},
		Sample: make([]float64, length), rear: make([]float64, length), candidate: make([]float64, length),
	}
}

// Start begins at a point, and leaves there the point to take a leapfrog step from.
// The uniform on (−1, 1) fixes every random choice.
func (t *Tree) Start(point []float64, uniform float64) {
	key := noise.Key(math.Float64bits(uniform))
	t.random.Seed(uint64(key.Derive(0)), uint64(key.Derive(1)))
	t.Transition, t.turns, t.spans = Transition{}, uint64((uniform+1)*0x1p52)<<11, t.spans[:0]
	t.weight, t.level = 1, 0
	copy(t.Sample, point)
	copy(t.rear, point)
	t.reverse(t.rear)
	t.push(point)
	t.double(point)
}

// Grow takes the point that a leapfrog step reached. It reports whether the
// transition is done, and if not, whether it put another point there to go on from.
func (t *Tree) Grow(point []float64) (done, replaced bool) {
	t.Leapfrogs++
	fall := point[2*t.dim]
	if t.Divergent = !(fall >= -divergence); t.Divergent {
		return true, false
	}
	weight := t.weigh(fall)
	// Within a subtree, each point is chosen in proportion to its weight.
	if t.subtreeWeight += weight; t.leaves == 0 || t.chance(weight, t.subtreeWeight) {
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
	if t.chance(t.subtreeWeight, t.weight) {
		t.Sample, t.candidate, t.Moved = t.candidate, t.Sample, true
	}
	t.weight += t.subtreeWeight
	if t.mergeTurns() || t.Depth == t.MaxDepth || t.FirstMove && t.Moved {
		return true, false
	}
	return false, t.double(point)
}

// weigh returns a new point's weight, and counts its chance of passing a Metropolis test.
func (t *Tree) weigh(fall float64) float64 {
	const headroom = 100
	if fall-t.level > headroom {
		shrink := math.Exp(t.level - fall)
		t.weight, t.subtreeWeight, t.level = t.weight*shrink, t.subtreeWeight*shrink, fall
	}
	weight := math.Exp(fall - t.level)
	if t.level == 0 {
		t.accepted += min(weight, 1)
	} else {
		t.accepted += math.Exp(min(fall, 0))
	}
	return weight
}

// double begins a subtree at a random end, and reports whether that is the other one.
func (t *Tree) double(point []float64) bool {
	turn := t.turns>>63 == 1
	t.turns, t.leaves, t.subtreeWeight = t.turns<<1, 0, 0
	if turn {
		for i := range point {
			point[i], t.rear[i] = t.rear[i], point[i]
		}
		t.spans[0].reverse()
	}
	return turn
}

func (t *Tree) reverse(point []float64) { floats.Scale(-1, point[:2*t.dim]) }

// chance is true with probability min(1, part/whole).
func (t *Tree) chance(part, whole float64) bool {
	return float64(t.random.Uint64()>>11)*0x1p-53*whole < part
}
