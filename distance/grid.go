package distance

import (
	"context"
	"errors"
	"math"
	"slices"
)

// GridWork describes the finest grid that was used.
type GridWork struct {
	Nodes int `json:"nodes"`
	// Spacing is that of each coordinate, and 0 for a discrete one, whose states are listed.
	Spacing []float64 `json:"spacing"`
	// Grids is the number of spacings that the error comes from.
	Grids int `json:"grids"`
}

// Work, in about nanoseconds. Finer grids are taken up to the usual amount, and up to the most while the answer is rough.
const usualWork, mostWork = 4e9, 3e10

var errUnresolved = obstacle("the finest grid that is affordable does not resolve the chain")

// A level is the answer on one grid.
type level struct {
	norms []float64
	size  float64 // in proportion to the spacing
	lost  float64
}

// onGrid refines the grid until the answers agree.
func (t *task) onGrid(ctx context.Context, r *Result) (values, errs []float64, err error) {
	base, err := t.survey(ctx)
	if err != nil {
		return nil, nil, err
	}
	step := t.chain.Model.Step()
	listed := step != nil && step.Average().Sampled == nil
	// Each level costs about four times the one before.
	ratio, fraction, threshold := 2.0, 1.0, 1e-17
	if len(t.start) > 1 {
		ratio, fraction = math.Sqrt2, math.Sqrt2
	}
	var levels []level
	var work *GridWork
	for allowed := mostWork / 4; ; fraction, allowed = fraction/ratio, mostWork {
		l := base.refined(fraction)
		next := level{size: fraction}
		if i := slices.Index(l.discrete, false); i >= 0 {
			next.size = l.spacing[i] / base.spacing[i]
		}
		if len(levels) > 0 && next.size == levels[len(levels)-1].size {
			continue
		}
		k, err := t.newKernel(l, fraction, allowed)
		if err == nil {
			next.norms, next.lost, err = k.distances(ctx, threshold)
		}
		if _, passed := errors.AsType[obstacle](err); err == errUnresolved && fraction > 1e-3 {
			levels = nil
			continue
		} else if passed && len(levels) >= 2 {
			break
		} else if err != nil {
			return nil, nil, err
		}
		levels, work = append(levels, next), k.describeWork(len(levels)+1)
		values, errs = extrapolate(levels, listed)
		spent := k.work + k.batch.Work
		if listed || len(levels) >= 3 && t.within(values, errs, next.lost, 2e-4, 0.01) {
			break
		}
		if len(levels) >= 2 && (4*spent > mostWork || 8*spent > usualWork && t.within(values, errs, next.lost, 0.004, 0.25)) {
			break
		}
		threshold = max(threshold, 1e-9*slices.Min(values))
	}
	if !t.within(values, errs, 0, 0.03, math.Inf(1)) {
		return nil, nil, errUnresolved
	}
	r.Grid = work
	return values, errs, nil
}

func (k *kernel) describeWork(grids int) *GridWork {
	w := &GridWork{Spacing: k.frame.Sizes(), Grids: grids}
	for i, discrete := range k.discrete {
		if w.Spacing[i] *= k.spacing[i]; discrete {
			w.Spacing[i] = 0
		}
	}
	for _, s := range k.states {
		if s.open {
			w.Nodes++
		}
	}
	return w
}

// within reports whether each error is below a share of the largest distance, and a share of its own, or else near the floor.
func (t *task) within(values, errs []float64, floor, ofLargest, ofOwn float64) bool {
	largest := 2.0
	if t.Weight != nil {
		largest = max(2*slices.Max(values), 1)
	}
	for i, e := range errs {
		if !(e <= ofLargest*largest && (e <= 100*floor || e/values[i] <= ofOwn)) {
			return false
		}
	}
	return true
}

// extrapolate takes the logarithm of each norm to a spacing of 0, where three levels show an error in its square.
// Otherwise it keeps the finest level, and allows for an error of the first order.
func extrapolate(levels []level, listed bool) (values, errs []float64) {
	last := len(levels) - 1
	fine := levels[last]
	for i, value := range fine.norms {
		limit := func(k int) float64 {
			a, b := levels[k-1], levels[k]
			return b.norms[i] * math.Pow(b.norms[i]/a.norms[i], 1/(math.Pow(a.size/b.size, 2)-1))
		}
		e := math.Inf(1)
		if listed {
			e = 1e-6 * value // chances are kept in float32
		}
		if last >= 1 {
			change := math.Abs(value - levels[last-1].norms[i])
			e = change / (levels[last-1].size/fine.size - 1)
			if last >= 2 {
				if gap := math.Abs(limit(last) - limit(last-1)); gap < change {
					value, e = limit(last), max(gap, math.Abs(limit(last)-value))
				} else { // two levels can agree by chance
					e = max(e, math.Abs(levels[last-1].norms[i]-levels[last-2].norms[i])/3)
				}
			}
		}
		values, errs = append(values, value), append(errs, e+fine.lost)
	}
	return values, errs
}
