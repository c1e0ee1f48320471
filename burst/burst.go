// Package burst measures a chain by short runs of the chain itself, where its
// mean step says too little: on ridges, in necks, and where it is not skip-free.
package burst

import (
	"context"
	"errors"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

// stepOverhead is what a step costs beside the density, in values computed.
const stepOverhead = 40

// callsPerValue turns the cost of a black box into values. No operation of a formula costs as much.
const callsPerValue = 50

// A run is one tile of chains, with a count of its moves and its work.
type run struct {
	*chain.Tile
	chain    *chain.Chain
	chains   int
	steps    int64
	moves    []int
	position []float64
	stepCost float64
}

func start(c *chain.Chain, starts []model.Point, key noise.Key) (*run, error) {
	r := &run{
		Tile: c.NewTile(kernel.Pad(len(starts))), chain: c, chains: len(starts), moves: make([]int, len(starts)), position: make([]float64, c.Dim()),
		stepCost: max(float64(c.Model.Size()), c.Model.Cost()/callsPerValue) + float64(stepOverhead+4*c.Dim()),
	}
	return r, r.Start(starts, key, 0)
}

func (r *run) advance(ctx context.Context, steps int64) error {
	for range steps {
		if err := r.Advance(ctx, 1); err != nil {
			return err
		}
		r.steps++
		for lane := range r.moves {
			if r.Moved(lane) {
				r.moves[lane]++
			}
		}
	}
	return nil
}

// work is the number of values computed so far, with a weight for gradients and wider arithmetic.
func (r *run) work() float64 {
	traits, evaluations := r.chain.Sampler.Traits(), 0.0
	for lane := range r.chains {
		count := float64(r.steps) * float64(max(traits.Leapfrogs, 1))
		if traits.MaxDepth > 0 {
			count = 3 * r.Trees(lane).Leapfrogs
		}
		evaluations += count * [...]float64{chain.Plain: 1, chain.Anchored: 4, chain.Extended: 12, chain.Exact: 2e4}[r.Arithmetic(lane)]
	}
	if traits.Gradient {
		evaluations *= 2.5
	}
	return evaluations * r.stepCost
}

// Unreadable reports whether err only says that chains cannot be run from that place.
func Unreadable(err error) bool {
	return errors.Is(err, chain.ErrNoDensity) || errors.Is(err, chain.ErrNoGradient) || errors.Is(err, chain.ErrOutOfRange) ||
		errors.Is(err, chain.ErrUntrusted) || errors.Is(err, chain.ErrEscaped)
}

// Visit runs a chain from each start, until so many steps are made or the work is spent. It passes on each position, which is valid only during the call.
func Visit(ctx context.Context, c *chain.Chain, starts []model.Point, steps int64, work float64, key noise.Key, visit func(chain int, step int64, position []float64)) error {
	r, err := start(c, starts, key)
	for err == nil && r.steps < steps && r.work() < work {
		if err = r.advance(ctx, 1); err == nil {
			for lane := range starts {
				r.Position(lane, r.position)
				visit(lane, r.steps, r.position)
			}
		}
	}
	return err
}
