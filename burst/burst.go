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
		stepCost: float64(c.Model.Size() + stepOverhead + 4*c.Dim()),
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

// Stuck reports, for each start, whether a chain from it makes no move in so many steps.
func Stuck(ctx context.Context, c *chain.Chain, starts []model.Point, steps int64, key noise.Key) ([]bool, error) {
	stuck, open := make([]bool, len(starts)), make([]int, len(starts))
	for i := range open {
		open[i] = i
	}
	// Most chains move at once, so only the rest go on, in ever longer rounds.
	for round := int64(1); steps > 0 && len(open) > 0; steps, round = steps-round, min(2*round, steps-round) {
		var still []int
		for first := 0; first < len(open); first += tileChains {
			members := open[first:min(first+tileChains, len(open))]
			points := make([]model.Point, len(members))
			for k, i := range members {
				points[k] = starts[i]
			}
			r, err := start(c, points, key.Derive(uint64(steps)).Derive(uint64(first)))
			if err == nil {
				r.OnlyAskIfMoved()
				err = r.advance(ctx, round)
			}
			if err != nil {
				return nil, err
			}
			for k, i := range members {
				if r.moves[k] == 0 {
					still = append(still, i)
				}
			}
		}
		open = still
	}
	for _, i := range open {
		stuck[i] = true
	}
	return stuck, nil
}

const tileChains = 128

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
