package stability

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/chain"
)

// explodingStarts counts small groups in which one explodes, since that ends a run.
func (q *inquiry) explodingStarts(ctx context.Context, starts [][]float64) (n int, err error) {
	for group := range slices.Chunk(starts, 8) {
		if exploded, err := q.explodes(ctx, group); err != nil {
			return n, err
		} else if exploded {
			n++
		}
	}
	return n, nil
}

func (q *inquiry) explodes(ctx context.Context, starts [][]float64) (bool, error) {
	j, err := burst.Travel(ctx, q.chain, starts, q.Centre, math.Inf(1), 1e7, q.chain.Key("explosions"))
	return j.Fate == burst.Explodes && err == nil || errors.Is(err, chain.ErrOutOfRange), unlessUnreadable(err)
}

// overshoots reports whether every chain from a point is further out a few steps later.
func (q *inquiry) overshoots(ctx context.Context, point []float64) (bool, error) {
	const copies, steps = 8, 4
	distance, further := q.Distance(point), 0
	err := burst.Visit(ctx, q.chain, slices.Repeat(points([][]float64{point}), copies), steps, math.Inf(1), q.chain.Key("overshoot"), func(_ int, step int64, x []float64) {
		if step == steps && !(q.Distance(x) <= distance) {
			further++
		}
	})
	return further == copies || errors.Is(err, chain.ErrEscaped), unlessUnreadable(err)
}

func (q *inquiry) findExplosion(ctx context.Context, direction []float64) error {
	f := Finding{
		Kind: Explosion, Direction: direction, Where: "far out, where " + q.describe(direction), Evidence: "each step overshoots by more than the last",
		Remedy: "add the Metropolis test (mala), or cap the gradient (malta); a smaller step helps only where the gradient grows no faster than the distance",
	}
	for _, point := range q.outward(direction) {
		if thrown, err := q.overshoots(ctx, point); err != nil {
			return err
		} else if thrown {
			f.From, f.Where = point, q.beyond(point, q.leading(direction)[0])
			break
		}
	}
	if err := q.weighBeyond(ctx, &f); err != nil {
		return err
	}
	err := q.weighStarts(ctx, &f, q.explodingStarts)
	q.add(f)
	return err
}

// slowFactor is how many times longer than at a steady speed of one step a return must take to count as slow.
const slowFactor = 100

func (q *inquiry) findSlowRidge(ctx context.Context, t *trial) error {
	known := slices.DeleteFunc(slices.Clone(t.rungs), func(r rung) bool { return !r.Known() })
	first, last := known[0], known[len(known)-1]
	f := Finding{
		Kind: SlowRidge, Direction: t.ridge.Direction(), Where: "far out, where " + q.describe(t.ridge.Direction()),
		Evidence: fmt.Sprintf("halving a distance of %.2g would take %.2g steps, and one of %.2g would take %.2g", first.distance, first.Halving, last.distance, last.Halving),
		Remedy:   "change to coordinates in which the ridge is straight and of even width",
	}
	if !t.movesCease() {
		f.Remedy = "give " + q.namesOf(f.Direction) + " a prior with lighter tails, or sample its logarithm"
	}
	for _, s := range t.ridge.Sections {
		if first.Halving*math.Pow(s.Radius/first.section.Radius, 1+t.beta) >= slowFactor*s.Radius {
			f.From, f.Where = s.Point, q.beyond(s.Point, q.leading(f.Direction)[0])+", on a ridge"
			break
		}
	}
	err := q.weighBeyond(ctx, &f)
	q.add(f)
	return err
}
