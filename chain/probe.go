package chain

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
)

// A Probe makes many proposals from one point, on noise that its caller
// supplies, and takes none of them. It is for one goroutine.
type Probe struct {
	// The caller fills Noise, and Run fills the rest, with one row for each coordinate.
	Noise                           []float64
	Kick, Pull, Increment, LogRatio []float64

	moves      *moves
	paths      *trajectories // nil unless the sampler is hmc or nuts
	arithmetic [1]Arithmetic
}

// NewProbe returns a probe with that many lanes, a multiple of 8.
func (c *Chain) NewProbe(lanes int) *Probe {
	shared := c.newAnchors(kernel.Vector, kernel.NewRows(c.Dim()*kernel.Vector))
	p := &Probe{Noise: kernel.NewRows(c.Sampler.Noise().Len() * lanes)}
	if c.traits.Hamiltonian() {
		p.addTrajectories(shared, lanes)
		return p
	}
	m := shared.newMoves(lanes, p.Noise, shared.offsets)
	p.Kick, p.Pull, p.Increment, p.LogRatio, p.moves = m.kick, m.pull, m.increment, m.logRatio, m
	return p
}

// Place moves the probe to a point, and returns the arithmetic needed there.
// That is never Plain, whose increments are not accurate in proportion.
func (p *Probe) Place(at model.Point) (Arithmetic, error) {
	a := p.moves.anchors
	if err := a.chain.checkReach(at.Float64s()); err != nil {
		return Anchored, err
	}
	a.chain.Model.Spend(1)
	a.set(0, at)
	a.share()
	if len(a.settle([]int{0}, p.arithmetic[:])) == 0 {
		return p.arithmetic[0], nil
	}
	p.arithmetic[0] = Exact
	return Exact, a.reviewExactly(0)
}

// Ascent is the unit vector of noise along which log π rises fastest, or the
// first axis where there is none.
func (p *Probe) Ascent() []float64 {
	direction := column(p.moves.anchors.ascent, kernel.Vector, 0)
	length := floats.Norm(direction, 2)
	if !(length > 0 && length-length == 0) {
		clear(direction)
		direction[0], length = 1, 1
	}
	floats.Scale(1/length, direction)
	return direction
}

// Run makes the proposals.
func (p *Probe) Run(ctx context.Context) error {
	c := p.moves.anchors.chain
	if c.traits.MaxDepth == 0 { // a tree counts as it grows
		c.Model.Spend(p.moves.lanes * max(c.traits.Leapfrogs, 1))
	}
	switch traits := c.traits; {
	case traits.MaxDepth > 0:
		return p.runTrees(ctx)
	case traits.Leapfrogs > 0:
		return p.runTrajectories(ctx)
	}
	p.propose()
	return ctx.Err()
}

func (p *Probe) propose() {
	if p.arithmetic[0] != Exact {
		p.moves.run(p.arithmetic[0])
		return
	}
	for lane := range p.moves.lanes {
		if p.paths == nil || !p.paths.resting[lane] {
			p.moves.runExactly(lane, p.moves.anchors.points[0])
		}
	}
}

// Bind readies a program of the caller's own, on the chain's kernels and the probe's lanes.
func (p *Probe) Bind(program *vm.Program, input func(*graph.Node) []float64, outputs ...[]float64) *vm.Machine {
	return program.Bind(p.moves.anchors.chain.kernels, p.moves.lanes, input, outputs...)
}
