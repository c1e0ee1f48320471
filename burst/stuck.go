package burst

import (
	"context"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

const tileChains = 128

// Stuck reports, for each start, whether a chain from it makes no move in so many steps.
func Stuck(ctx context.Context, c *chain.Chain, starts []model.Point, steps int64, key noise.Key) ([]bool, error) {
	var rounds []round
	for length := int64(1); steps > 0; steps, length = steps-length, min(2*length, steps-length) {
		rounds = append(rounds, round{copies: 1, steps: length})
	}
	return sift(ctx, c, starts, rounds, key)
}

// Frozen reports, for each start, whether a step from it moves with a probability below 0.05. It passes 43% of the
// starts at that limit, 96% at 0.01 and 0.01% at 0.15, so that an ordinary rate of acceptance is never taken for it.
func Frozen(ctx context.Context, c *chain.Chain, starts []model.Point, key noise.Key) ([]bool, error) {
	return sift(ctx, c, starts, []round{{1, 1, 0}, {1, 3, 0}, {16, 1, 2}, {112, 1, 6}}, key)
}

// A round runs copies of each chain from its start. A start is dropped once more moves have been made from it than are allowed.
type round struct {
	copies  int
	steps   int64
	allowed int
}

// sift reports the starts that pass every round. Most chains move at once, so only the rest go on.
func sift(ctx context.Context, c *chain.Chain, starts []model.Point, rounds []round, key noise.Key) ([]bool, error) {
	moves, passes := make([]int, len(starts)), slices.Repeat([]bool{true}, len(starts))
	for k, round := range rounds {
		var open []int
		for i := range starts {
			if passes[i] {
				open = append(open, slices.Repeat([]int{i}, round.copies)...)
			}
		}
		for first := 0; first < len(open); first += tileChains {
			members := open[first:min(first+tileChains, len(open))]
			points := make([]model.Point, len(members))
			for lane, i := range members {
				points[lane] = starts[i]
			}
			r, err := start(c, points, key.Derive(uint64(k)).Derive(uint64(first)))
			if err == nil {
				r.OnlyAskIfMoved()
				err = r.advance(ctx, round.steps)
			}
			if err != nil {
				return nil, err
			}
			for lane, i := range members {
				moves[i] += r.moves[lane]
				passes[i] = moves[i] <= round.allowed
			}
		}
	}
	return passes, nil
}
