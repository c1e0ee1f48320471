package chain

import (
	"context"
	"math/rand/v2"

	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/sampler"
)

// TreeTotals are sums over a chain's steps of nuts.
type TreeTotals struct{ Steps, Depth, Leapfrogs, Acceptance, Divergent float64 }

func (s *TreeTotals) add(t sampler.Transition) {
	s.Steps, s.Depth, s.Leapfrogs, s.Acceptance = s.Steps+1, s.Depth+float64(t.Depth), s.Leapfrogs+float64(t.Leapfrogs), s.Acceptance+t.Acceptance()
	if t.Divergent {
		s.Divergent++
	}
}

// A hamiltonianTile is what hmc and nuts add to a tile. Its state moves along the trajectory.
type hamiltonianTile struct {
	*trajectories
	start []float64 // of hmc's trajectory

	// Under nuts each lane draws when it is ready, so from a generator of its own.
	random []*rand.Rand
	totals []TreeTotals
	left   []int64
}

// addTrajectories makes the tile's state, and what it carries, the rows of trajectories.
func (t *Tile) addTrajectories() {
	c, size := t.chain, len(t.state)
	h := &hamiltonianTile{
		trajectories: c.newTrajectories(t.lanes, (size+len(t.carried))/t.lanes),
		random:       make([]*rand.Rand, t.lanes), totals: make([]TreeTotals, t.lanes), left: make([]int64, t.lanes),
	}
	t.hamiltonian, t.noise, t.state, t.carried = h, h.momentum, h.rest[:size], h.rest[size:]
	t.impulse = kernel.NewRows(size)
	sums := kernel.Calls{c.adding(h.gained, t.impulse), c.adding(h.fall, t.logRatio)}
	h.leap = func() {
		t.propose()
		copy(t.state, t.proposal)
		copy(t.carried, t.proposedCarried)
		sums.Run()
	}
}

func (h *hamiltonianTile) seed(lane int, key noise.Key) {
	h.random[lane], h.totals[lane] = key.Named("trees").Rand(), TreeTotals{}
}

// proposeTrajectory fills the proposals of hmc.
func (t *Tile) proposeTrajectory(ctx context.Context) error {
	h := t.hamiltonian
	h.start = append(h.start[:0], h.rest...)
	if err := h.integrate(ctx, t.streams.Draws); err != nil {
		return err
	}
	copy(h.rest, h.start)
	copy(t.logRatio, h.fall)
	for lane := range t.starts {
		if t.arithmetic[lane] == Plain || !h.cancelled(lane) {
			continue
		}
		if err := t.far.runTrajectoryExactly(lane, t.far.anchors.position(lane), t.streams.Draws); err != nil {
			return err
		}
		for i := lane; i < len(t.state); i += t.lanes {
			t.proposal[i] = t.far.kick[i] + t.far.pull[i] + t.state[i]
		}
		t.logRatio[lane] = t.far.logRatio[lane]
	}
	return nil
}

// growTrees takes that many steps of nuts in each lane.
func (t *Tile) growTrees(ctx context.Context, steps int64) error {
	h := t.hamiltonian
	for lane := range t.starts {
		h.left[lane] = steps
	}
	return h.grow(ctx, len(t.starts), func(lane int, momentum []float64) float64 {
		for i := range momentum {
			momentum[i] = h.random[lane].NormFloat64()
		}
		return 2*h.random[lane].Float64() - 1
	}, func(lane int, transition sampler.Transition) bool {
		h.totals[lane].add(transition)
		if t.verdict[lane] = 0; transition.Moved {
			t.verdict[lane] = 1
		}
		if t.warmUp != nil {
			t.warmUp.learn(lane, transition.Acceptance())
		}
		h.left[lane]--
		return h.left[lane] > 0
	})
}

// OnlyAskIfMoved makes nuts end each tree at its first move. The chains then no longer keep their target.
func (t *Tile) OnlyAskIfMoved() {
	if t.hamiltonian != nil {
		t.hamiltonian.limit.FirstMove = true
	}
}

// Trees returns a chain's totals since its start. They are 0 unless the sampler is nuts.
func (t *Tile) Trees(lane int) TreeTotals {
	if t.hamiltonian == nil {
		return TreeTotals{}
	}
	return t.hamiltonian.totals[lane]
}
