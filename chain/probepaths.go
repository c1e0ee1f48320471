package chain

import (
	"context"
	"math"

	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/sampler"
)

// addTrajectories makes the probe's results the sums along trajectories, each at its own offset from the one anchor.
func (p *Probe) addTrajectories(shared *anchors, lanes int) {
	c, vector := shared.chain, shared.chain.Dim()*lanes
	paths := c.newTrajectories(lanes, 3*c.Dim()+1)
	m := shared.newMoves(lanes, paths.momentum, paths.rest[:vector])
	p.paths, p.moves = paths, m
	p.Kick, p.Pull, p.Increment, p.LogRatio = paths.rest[vector:][:vector], paths.rest[2*vector:][:vector], paths.rest[3*vector:], paths.fall
	sums := kernel.Calls{
		c.adding(m.offsets, m.kick), c.adding(m.offsets, m.pull), c.adding(paths.gained, m.impulse),
		c.adding(p.Kick, m.kick), c.adding(p.Pull, m.pull), c.adding(p.Increment, m.increment), c.adding(p.LogRatio, m.logRatio),
	}
	paths.leap = func() {
		p.propose()
		sums.Run()
	}
}

func (p *Probe) runTrajectories(ctx context.Context) error {
	clear(p.paths.rest)
	if err := p.paths.integrate(ctx, p.Noise); err != nil {
		return err
	}
	for lane := range p.paths.lanes {
		if !p.paths.cancelled(lane) {
			continue
		}
		if err := p.moves.runTrajectoryExactly(lane, p.moves.anchors.points[0], p.Noise); err != nil {
			return err
		}
		for k, rows := range [][]float64{p.Kick, p.Pull, p.Increment, p.LogRatio} {
			copyLane(rows, p.moves.outputs()[k], p.paths.lanes, lane)
		}
	}
	return nil
}

// runTrees gives each lane's sample as a move that is sure to be taken, unless it is the start itself.
func (p *Probe) runTrees(ctx context.Context) error {
	lanes := p.paths.lanes
	clear(p.paths.rest)
	err := p.paths.grow(ctx, lanes, func(lane int, momentum []float64) float64 {
		readColumn(p.Noise, lanes, lane, momentum)
		return p.Noise[len(momentum)*lanes+lane]
	}, func(int, sampler.Transition) bool { return false })
	if err != nil {
		return err
	}
	for lane, tree := range p.paths.trees {
		if p.LogRatio[lane] = 0; !tree.Moved {
			p.LogRatio[lane] = math.Inf(-1)
		}
	}
	// The length of a tree depends on its momentum, so only kicks that cancel in pairs are sure to have mean 0.
	for i := 0; i < len(p.Kick); i += 2 {
		if p.Kick[i] != -p.Kick[i+1] {
			p.Pull[i], p.Pull[i+1], p.Kick[i], p.Kick[i+1] = p.Pull[i]+p.Kick[i], p.Pull[i+1]+p.Kick[i+1], 0, 0
		}
	}
	return nil
}

// Leapfrogs is the number of leapfrog steps that the probe has made in each lane, over all its runs.
func (p *Probe) Leapfrogs() int {
	if p.paths == nil {
		return 0
	}
	return p.paths.leaps
}
