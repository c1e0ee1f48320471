package chain

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/sampler"
)

// windows are the stages of a warm-up, in rounds. All but the first and the last
// end with a new metric. They are shorter than Stan's, since the chains share it.
var windows = []int{30, 10, 10, 15, 25, 50, 100, 50}

const (
	warmUpChains = kernel.Vector
	// Stan draws its starts from this box, and gives up after so many.
	startBox, startAttempts = 2, 100
	// No scale passes this or its inverse, as that of an improper target would.
	widestScale = 1e15
	// A warm-up has settled if its last window changed no scale by more than this factor.
	settledWithin = 4
)

// A warmUp adapts a few chains, each with its own step size, under a common metric.
type warmUp struct {
	tile             *Tile
	metric, stepSize []float64 // rows, which the tile's programs read
	deviations       []float64 // the metric of every lane
	averages         [warmUpChains]dualAverage
	roundSteps       int64
	samples          [warmUpChains]moments.Vector // of the latest window
}

// WarmedUp returns the chain at the scale that a warm-up finds, and whether that
// settled. Like Stan's it starts in the box (−2, 2), and works in plain float64.
// It adapts a diagonal metric too, unless keepShape asks only for a multiple of the present scale.
func (c *Chain) WarmedUp(ctx context.Context, keepShape bool) (adapted *Chain, settled bool, err error) {
	w, err := c.newWarmUp()
	if err != nil {
		return nil, false, err
	}
	settled = true
	for stage, rounds := range windows {
		if err := w.run(ctx, rounds); err != nil {
			return nil, false, err
		}
		if c.Options.Progress("warming up", int64(stage+1), int64(len(windows))); stage > 0 && stage < len(windows)-1 && !keepShape {
			settled = w.updateMetric()
		}
	}

	stepSize := median(func(lane int) float64 { return w.averages[lane].settled() })
	sizes := c.Sampler.Scale().Sizes()
	factors, cover := make([]float64, len(sizes)), w.cover()
	for i, size := range sizes {
		if factors[i] = stepSize * w.deviations[i]; c.traits.Fresh {
			factors[i] = cover[i] / size
		}
		settled = settled && clampScale(factors[i]*size) == factors[i]*size
		// Three digits are more than a warm-up knows, and let the result be typed in again.
		sizes[i], _ = strconv.ParseFloat(strconv.FormatFloat(clampScale(factors[i]*size), 'e', 2, 64), 64)
	}
	scale := sampler.Diagonal(sizes)
	if keepShape {
		scale = c.Sampler.Scale().Times(clampScale(slices.Max(factors)))
	}
	return c.With(c.Model, c.Sampler.WithScale(scale)), settled, nil
}

func clampScale(size float64) float64 { return min(max(size, 1/widestScale), widestScale) }

func (c *Chain) newWarmUp() (*warmUp, error) {
	// The step size of these two has no acceptance to go by, so another sampler explores for them.
	explorer, target := c.Sampler, c.traits.Acceptance
	if c.traits.Unadjusted {
		explorer = sampler.Langevin(c.Sampler.Scale())
	} else if c.traits.Fresh {
		walk, err := sampler.Settings{}.New(c.Dim())
		if err != nil {
			return nil, err
		}
		explorer, target = walk.WithScale(c.Sampler.Scale()), walk.Traits().Acceptance
	}
	tuned := c.With(c.Model, explorer.WithScale(explorer.Scale().Tuned(c.programs.metric.Mul(c.programs.stepSize))))
	tuned.warming = true

	w := &warmUp{
		metric: kernel.NewRows(c.Dim() * warmUpChains), stepSize: kernel.NewRows(warmUpChains),
		deviations: slices.Repeat([]float64{1}, c.Dim()), roundSteps: 1,
	}
	if tuned.traits.Symmetric { // a round is about what it takes to cross the bulk
		w.roundSteps = int64(min(max(2*c.Dim(), 20), 100))
	} else if !tuned.traits.Hamiltonian() {
		w.roundSteps = 20
	}
	kernel.Fill(w.metric, 1)
	for lane := range w.averages {
		w.averages[lane], w.stepSize[lane] = newDualAverage(1, target), 1
	}
	w.tile = tuned.newTile(warmUpChains, w)
	return w, w.start()
}

// start draws each chain's start until the density there, and any gradient, is finite.
func (w *warmUp) start() error {
	t, key := w.tile, w.tile.chain.Key("warm-up")
	random := key.Named("starts").Rand()
	var found [][]float64
	for attempt := 0; attempt < startAttempts && len(found) < warmUpChains; attempt++ {
		for i := range t.proposal {
			t.proposal[i] = startBox * (2*random.Float64() - 1)
		}
		t.plainReview.Run()
		for lane := range warmUpChains {
			if allFinite(t.proposedCarried, t.lanes, lane) {
				found = append(found, slices.Concat(column(t.proposal, t.lanes, lane), column(t.proposedCarried, t.lanes, lane)))
			}
		}
	}
	if found == nil {
		return fault.Inputf("the warm-up cannot start: at each of %d points from the box (-2, 2), %w, or its gradient is; give a step size with --scale",
			startAttempts*warmUpChains, ErrNoDensity)
	}
	for lane := range warmUpChains {
		start := found[lane%len(found)]
		t.seed(lane, key.Derive(uint64(lane)))
		setColumn(t.state, t.lanes, lane, start[:t.chain.Dim()])
		setColumn(t.carried, t.lanes, lane, start[t.chain.Dim():])
	}
	return nil
}

// run takes one window of steps, and keeps the moments of the positions.
func (w *warmUp) run(ctx context.Context, rounds int) error {
	clear(w.samples[:])
	position := make([]float64, len(w.deviations))
	for range rounds {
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

// learn hears the acceptance probability of a lane's latest step.
func (w *warmUp) learn(lane int, acceptance float64) {
	w.stepSize[lane] = w.averages[lane].learn(acceptance)
}

// updateMetric takes the median of the chains' standard deviations, which neither a stuck
// chain nor two modes can spoil. It reports whether the metric stayed about the same.
func (w *warmUp) updateMetric() (settled bool) {
	settled, shrinkage := true, 0.0
	for i, deviation := range w.spreads(func(_, deviation float64) float64 { return deviation }) {
		old := w.deviations[i]
		if deviation > 0 {
			w.deviations[i] = clampScale(deviation)
		}
		ratio := old / w.deviations[i]
		settled, shrinkage = settled && deviation > 0 && max(ratio, 1/ratio) < settledWithin, max(shrinkage, ratio)
		kernel.Fill(w.metric[i*warmUpChains:][:warmUpChains], w.deviations[i])
	}
	// The coordinate that shrinks most is the one that held the step size down, so it keeps its step.
	for lane := range w.averages {
		w.stepSize[lane] = clampScale(w.averages[lane].settled() * shrinkage)
		w.averages[lane] = newDualAverage(w.stepSize[lane], w.averages[lane].target)
	}
	return settled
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
