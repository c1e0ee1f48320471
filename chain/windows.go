package chain

import (
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/kernel"
)

// The windows of a warm-up, in rounds. Each but the first and the last ends with a
// new metric. They are shorter than Stan's, since the chains share it.
const firstWindow, lastWindow = 30, 50

var metricWindows = []int{10, 10, 15, 25, 50, 100}

const (
	// A warm-up has settled if its last window changed no scale by more than this factor.
	settledWithin = 3
	// One that has not gets up to so many passes through the windows, or one fewer for hmc and nuts.
	mostPasses = 4

	// The work is in units of a model's cost, and takes some twenty seconds. It is shared among about so many rounds.
	warmUpWork, usualRounds, leastDepth = 1.5e10, 500, 4
)

// adapt runs the windows, and reports whether the metric settled.
func (w *warmUp) adapt(ctx context.Context, keepShape bool) (settled bool, err error) {
	c, passes := w.tile.chain, mostPasses
	if c.traits.Hamiltonian() {
		passes--
	}
	if err := w.run(ctx, firstWindow); err != nil {
		return false, err
	}
	for pass := 0; pass < passes && !settled; pass++ {
		for i, rounds := range metricWindows {
			c.Options.Progress("warming up", int64(i), int64(len(metricWindows)))
			if err := w.run(ctx, rounds); err != nil {
				return false, err
			}
			factor := 1.0
			if settled = true; !keepShape {
				factor, settled = w.updateMetric()
			}
			w.restart(factor, !c.traits.Hamiltonian() && 2*i >= len(metricWindows))
		}
	}
	defer c.Options.Progress("warming up", int64(len(metricWindows)), int64(len(metricWindows)))
	return settled, w.run(ctx, lastWindow)
}

// run takes one window of steps, and keeps the moments of the positions.
func (w *warmUp) run(ctx context.Context, rounds int) error {
	clear(w.samples[:])
	position := make([]float64, len(w.deviations))
	for range rounds {
		w.ration()
		if err := w.tile.Advance(ctx, w.roundSteps); err != nil {
			return err
		}
		for lane := range w.samples {
			w.tile.Position(lane, position)
			w.samples[lane].Add(position...)
		}
	}
	return nil
}

// ration limits the trees of nuts, so that a costly model's warm-up ends near warmUpWork. A round takes as long as its
// deepest tree, and may take twice its share of what is left. Shallow trees find the same step size, and explore more slowly.
func (w *warmUp) ration() {
	c, h := w.tile.chain, w.tile.hamiltonian
	if c.traits.MaxDepth == 0 {
		return
	}
	left := warmUpWork/c.Model.Cost() - float64(h.leaps)
	share := 2 * left / float64(max(usualRounds-w.tile.steps, lastWindow))
	h.limit.MaxDepth = min(max(int(math.Log2(max(share, 1))), leastDepth), c.traits.MaxDepth)
}

// learn hears the acceptance probability of a lane's latest step.
func (w *warmUp) learn(lane int, acceptance float64) {
	w.stepSize[lane] = w.averages[lane].learn(acceptance)
}

// updateMetric takes the median of the chains' standard deviations, which neither a stuck
// chain nor two modes can spoil. It reports whether the metric stayed about the same.
// The coordinate that shrinks most is the one that held the step size down, so that should grow by as much.
func (w *warmUp) updateMetric() (shrinkage float64, settled bool) {
	settled = true
	for i, deviation := range w.spreads(func(_, deviation float64) float64 { return deviation }) {
		old := w.deviations[i]
		if deviation > 0 {
			w.deviations[i] = clampScale(deviation)
		}
		ratio := old / w.deviations[i]
		settled, shrinkage = settled && deviation > 0 && max(ratio, 1/ratio) < settledWithin, max(shrinkage, ratio)
		kernel.Fill(w.metric[i*warmUpChains:][:warmUpChains], w.deviations[i])
	}
	return shrinkage, settled
}

// restart begins each chain's average anew, from a multiple of its step size.
func (w *warmUp) restart(factor float64, calm bool) {
	for lane := range w.averages {
		w.stepSize[lane] = clampScale(w.averages[lane].settled() * factor)
		w.averages[lane] = newDualAverage(w.stepSize[lane], w.averages[lane].target, calm)
	}
}

// cover is a scale at which proposals about the origin reach past the bulk.
func (w *warmUp) cover() []float64 {
	margin := 1 + 1/math.Sqrt(float64(len(w.deviations)))
	return w.spreads(func(mean, deviation float64) float64 { return margin * math.Hypot(mean, deviation) })
}

// spreads returns, for each coordinate, the median over the chains of a function of the latest window's moments.
func (w *warmUp) spreads(of func(mean, deviation float64) float64) []float64 {
	var means, stdErrs [warmUpChains][]float64
	for lane := range w.samples {
		means[lane], stdErrs[lane] = w.samples[lane].Mean(), w.samples[lane].StdErr()
	}
	spreads, root := make([]float64, len(w.deviations)), math.Sqrt(float64(w.samples[0].Count()))
	for i := range spreads {
		spreads[i] = median(func(lane int) float64 { return of(means[lane][i], root*stdErrs[lane][i]) })
	}
	return spreads
}

func median(of func(lane int) float64) float64 {
	var values [warmUpChains]float64
	for lane := range values {
		values[lane] = of(lane)
	}
	slices.Sort(values[:])
	return (values[warmUpChains/2-1] + values[warmUpChains/2]) / 2
}
