package burst

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

// A Fate is how a journey ends.
type Fate int

// The fates.
const (
	Arrives  Fate = iota // every chain came in
	Explodes             // one went out by a large factor
	Trapped              // one keeps moving, and its distance no longer changes
	Lingers              // the work ran out, or one never moved
)

// A Journey follows chains from many far starts toward a centre. It is as slow as the slowest of them.
type Journey struct {
	Fate  Fate
	Steps int64
	// From and At are the start, and the latest position, of the chain that decided the fate.
	From, At []float64
	// Moves is the share of its steps that were moves.
	Moves float64
}

const (
	// explosion is the factor by which a distance must grow. No chain that comes back goes so far out first.
	explosion = 1e8
	// A trapped chain's distance stays within this fraction, over so many steps.
	trappedWithin, trappedFor = 1e-9, 64
	// A chain that has made no move in so many steps is not waited for.
	restingFor = 2000
)

// Travel runs a chain from each start until its distance from the centre has fallen by the factor.
// The distance along any of the ignored directions, which are orthonormal, does not count.
func Travel(ctx context.Context, c *chain.Chain, starts [][]float64, centre []float64, factor, work float64, key noise.Key, ignored ...[]float64) (Journey, error) {
	offset := make([]float64, len(centre))
	distance := func(x []float64) float64 {
		floats.SubTo(offset, x, centre)
		for _, direction := range ignored {
			floats.AddScaled(offset, -floats.Dot(offset, direction), direction)
		}
		return floats.Norm(offset, 2)
	}
	points, initial := make([]model.Point, len(starts)), make([]float64, len(starts))
	for i, x := range starts {
		points[i], initial[i] = model.NewPoint(x...), distance(x)
	}
	r, err := start(c, points, key)
	if err != nil {
		return Journey{}, err
	}
	arrived, level, since := make([]bool, len(starts)), make([]float64, len(starts)), make([]int, len(starts))
	end := func(fate Fate, lane int) (Journey, error) {
		r.Position(lane, r.position)
		return Journey{fate, r.steps, starts[lane], r.position, float64(r.moves[lane]) / float64(max(r.steps, 1))}, nil
	}
	for slowest := 0; ; {
		stride := 1 + r.steps/32
		if !c.Sampler.Traits().Bounded {
			stride = 1
		}
		if err := r.advance(ctx, stride); errors.Is(err, chain.ErrEscaped) {
			return end(Explodes, slowest)
		} else if err != nil {
			return Journey{}, err
		}
		worst := 0.0
		for lane := range starts {
			r.Position(lane, r.position)
			share := distance(r.position) / initial[lane]
			if arrived[lane] = arrived[lane] || share*factor <= 1; arrived[lane] {
				continue
			}
			// From the centre, a reflection in a point nearby changes the distance, and two of them do not.
			if r.steps%2 == 0 && math.Abs(share-level[lane]) > trappedWithin*share {
				level[lane], since[lane] = share, r.moves[lane]
			}
			switch {
			case !(share < explosion):
				return end(Explodes, lane)
			case r.moves[lane]-since[lane] >= trappedFor && stride == 1 && !c.Sampler.Traits().Bounded:
				return end(Trapped, lane)
			case r.steps >= restingFor && r.moves[lane] == 0:
				return end(Lingers, lane)
			case share > worst:
				worst, slowest = share, lane
			}
		}
		if worst == 0 {
			return end(Arrives, slowest)
		} else if r.steps%8 == 0 || stride > 1 {
			if r.work() > work {
				return end(Lingers, slowest)
			}
		}
	}
}
