package chain

import (
	"context"
	"slices"
	"strconv"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/sampler"
)

const (
	warmUpChains = kernel.Vector
	// Stan draws its starts from this box, and gives up after so many.
	startBox, startAttempts = 2, 100
	// No scale passes this or its inverse, as that of an improper target would.
	widestScale = 1e15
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

// A Bulk is where a warm-up found the mass.
type Bulk struct {
	// Centre is the median of the chains' means.
	Centre []float64
	// Ends are the last states of the chains, at which log π is LogDensities.
	Ends         [][]float64
	LogDensities []float64
}

// WarmedUp returns the chain at the scale that a warm-up finds, and whether that
// settled. Like Stan's it starts in the box (−2, 2), and works in plain float64.
// It adapts a diagonal metric too, unless keepShape asks only for a multiple of the present scale.
func (c *Chain) WarmedUp(ctx context.Context, keepShape bool) (adapted *Chain, settled bool, err error) {
	w, err := c.newWarmUp()
	if err != nil {
		return nil, false, err
	}
	if settled, err = w.adapt(ctx, keepShape); err != nil {
		return nil, false, err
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
	if adapted, err = c.WithSampler(c.Sampler.WithScale(scale)); err != nil {
		return nil, false, err
	}
	adapted.Adapted = true
	if settled {
		adapted.Bulk = &Bulk{Centre: w.spreads(func(mean, _ float64) float64 { return mean }), LogDensities: slices.Clone(w.tile.carried[:warmUpChains])}
		for lane := range warmUpChains {
			adapted.Bulk.Ends = append(adapted.Bulk.Ends, column(w.tile.state, warmUpChains, lane))
		}
	}
	return adapted, settled, nil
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
	tuned.warming, tuned.onlyPlain = true, true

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
		w.averages[lane], w.stepSize[lane] = newDualAverage(1, target, false), 1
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
		t.chain.Model.Spend(warmUpChains)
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
