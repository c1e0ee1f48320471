package chain

import (
	"context"
	"math"

	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/sampler"
)

// trajectories runs hmc or nuts in each lane, by repeating one compiled leapfrog step.
type trajectories struct {
	chain *Chain
	lanes int

	// A lane of points is one point as a [sampler.Tree] sees it. The other rows are its parts.
	points                  []float64
	momentum, drawn, gained []float64
	fall                    []float64 // in energy
	rest                    []float64 // the owner's
	leap                    func()    // takes a step in every lane, and adds to gained and fall
	leaps                   int
	resting                 []bool    // lanes whose next step will not be read
	previous, gains         []float64 // fall before the latest step, and the sum of its rises

	trees []*sampler.Tree
	limit sampler.Limit
	point []float64
}

// newTrajectories keeps that many rows for its owner.
func (c *Chain) newTrajectories(lanes, rest int) *trajectories {
	vector := c.Dim() * lanes
	points := kernel.NewRows(2*vector + (1+rest)*lanes)
	return &trajectories{
		chain: c, lanes: lanes, limit: sampler.Limit{MaxDepth: c.traits.MaxDepth}, points: points, momentum: points[:2*vector], drawn: points[:vector], gained: points[vector : 2*vector],
		fall: points[2*vector:][:lanes], rest: points[2*vector+lanes:],
		resting: make([]bool, lanes), previous: make([]float64, lanes), gains: make([]float64, lanes), point: make([]float64, len(points)/lanes),
	}
}

// adding returns the call that adds term to sum.
func (c *Chain) adding(sum, term []float64) kernel.Call {
	return c.kernels.Bind(kernel.Add, len(sum), sum, term, sum)
}

// integrate follows hmc's trajectory from that momentum.
func (p *trajectories) integrate(ctx context.Context, momentum []float64) error {
	copy(p.drawn, momentum)
	clear(p.gained)
	clear(p.fall)
	clear(p.gains)
	for range p.chain.traits.Leapfrogs {
		if err := ctx.Err(); err != nil {
			return err
		}
		copy(p.previous, p.fall)
		p.leap()
		p.leaps++
		for lane, fall := range p.fall {
			if gain := fall - p.previous[lane]; gain > 0 {
				p.gains[lane] += gain
			}
		}
	}
	return nil
}

// cancelled reports whether the steps' changes in energy left too few digits in
// their sum. That happens far out, on a trajectory that ends as high as it began.
func (p *trajectories) cancelled(lane int) bool {
	return math.IsInf(p.gains[lane], 1) || p.gains[lane] > farTolerance*0x1p53*(math.Abs(p.fall[lane])+1)
}

var errEnergy = outOfRange("nuts cannot run this far out: the energy of its trajectory passes the range of float64")

// grow runs nuts in the first count lanes, and leaves each at its last sample. For
// each transition, draw fills a momentum and returns a uniform; after it, again
// says whether the lane takes another. No lane waits for another's tree.
func (p *trajectories) grow(ctx context.Context, count int, draw func(lane int, momentum []float64) float64, again func(lane int, t sampler.Transition) bool) error {
	dim, point := p.chain.Dim(), p.point
	begin := func(lane int) {
		clear(point[dim : 2*dim+1])
		p.trees[lane].Start(point, draw(lane, point[:dim]))
		setColumn(p.points, p.lanes, lane, point)
	}
	for lane := range count {
		if lane == len(p.trees) {
			p.trees = append(p.trees, sampler.NewTree(p.chain.Sampler, len(point)))
		}
		p.resting[lane] = false
		p.trees[lane].Limit = p.limit
		readColumn(p.points, p.lanes, lane, point)
		begin(lane)
	}
	for active := count; active > 0; p.leaps++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.leap()
		p.chain.Model.Spend(active)
		for lane, tree := range p.trees[:count] {
			if p.resting[lane] {
				continue
			}
			if readColumn(p.points, p.lanes, lane, point); math.IsInf(p.fall[lane], 1) && !p.chain.onlyPlain {
				return errEnergy
			}
			switch done, replaced := tree.Grow(point); {
			case replaced:
				setColumn(p.points, p.lanes, lane, point)
			case done && again(lane, tree.Transition):
				copy(point, tree.Sample)
				begin(lane)
			case done:
				p.resting[lane], active = true, active-1
			}
		}
	}
	for lane, tree := range p.trees[:count] {
		setColumn(p.points, p.lanes, lane, tree.Sample)
	}
	return nil
}
