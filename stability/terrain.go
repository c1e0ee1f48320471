package stability

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/tail"
)

// A terrain is what is known of the target itself: its bulk, and the ridges that lead away from it.
type terrain struct {
	*tail.Explorer
	tail.Map
	chain      *chain.Chain
	quantities model.Quantities

	// reference is nuts after a warm-up, whatever the user's sampler is. It is nil if the warm-up failed.
	reference *chain.Chain
	// Its chains ended in the bulk, or were stranded far below it.
	ends, stranded [][]float64
	sample         []model.Point // see draws
}

// explore finds the bulk by sampling, since the mode of a funnel lies in its neck, and follows the ridges out.
func explore(ctx context.Context, c *chain.Chain) (*terrain, error) {
	t := &terrain{chain: c, quantities: c.Model.Quantities(), reference: c}
	if c.Sampler.Traits().MaxDepth == 0 || !c.Adapted {
		var err error
		if t.reference, err = nutsAt(c, c.Sampler.Scale(), referenceDepth); err == nil {
			t.reference, _, err = t.reference.WarmedUp(ctx, !c.Sampler.Scale().IsDiagonal())
		}
		if err != nil && !errors.Is(err, fault.ErrInput) {
			return nil, err
		}
	}
	if t.reference != nil && t.reference.Bulk == nil {
		t.reference = nil
	}
	frame := tail.NewFrame(c.Sampler.Scale(), make([]float64, c.Dim()), nil)
	if r := t.reference; r != nil {
		t.sortEnds()
		scale := r.Sampler.Scale()
		if c.Sampler.Traits().Fresh { // its weights are largest where the density is highest against its own proposal
			scale = c.Sampler.Scale()
		}
		frame = tail.NewFrame(scale, r.Bulk.Centre, t.ends)
	}
	if c.OnlyFloat64() { // chains are to run on the ridges
		frame.Rounding = 1e-3
	}
	t.Explorer = tail.NewExplorer(c.Model, frame, c.Key("ridges"), c.Options.Threads)
	var err error
	t.Map, err = t.Explore(ctx, searchAxes(c.Model.Parameters()))
	return t, err
}

// sortEnds sets aside the chains whose log density is further below the median than any in the bulk could be.
func (t *terrain) sortEnds() {
	bulk := t.reference.Bulk
	sorted := slices.Sorted(slices.Values(bulk.LogDensities))
	for i, end := range bulk.Ends {
		if bulk.LogDensities[i] < sorted[len(sorted)/2]-30-3*float64(len(end)) {
			t.stranded = append(t.stranded, end)
		} else {
			t.ends = append(t.ends, end)
		}
	}
}

// searchAxes takes every axis of a small model. Of a large one it takes single parameters first, and then each vector's first element.
func searchAxes(names []string) []int {
	axes, seen := graph.Span(0, len(names)), map[string]int{}
	rank := make([]int, len(names))
	for i, name := range names {
		if stem, _, indexed := strings.Cut(name, "["); indexed {
			seen[stem]++
			rank[i] = seen[stem]
		}
	}
	slices.SortStableFunc(axes, func(i, j int) int { return cmp.Compare(rank[i], rank[j]) })
	most := 12
	if len(names) > 40 {
		most = 5
	}
	return axes[:min(len(axes), most)]
}

const (
	drawChains, phaseSteps              = 32, 6
	leastRounds, mostRounds, smallModel = 10, 30, 300
	referenceDepth                      = 7
	drawTime                            = 4e9 // in units of a model's cost
)

// drawScales are the multiples of its adapted step that the reference takes in
// turn. Each leaves the target unchanged, and the small ones enter necks that the adapted one cannot.
var drawScales = []float64{0.7, 0.15, 0.03}

func nutsAt(c *chain.Chain, scale sampler.Scale, depth int) (*chain.Chain, error) {
	nuts, err := sampler.Settings{Name: "nuts", MaxDepth: depth}.New(c.Dim())
	if err != nil {
		return nil, err
	}
	return c.WithDifferences().WithSampler(nuts.WithScale(scale))
}

// draws samples the target once, and returns none if it cannot.
func (t *terrain) draws(ctx context.Context) ([]model.Point, error) {
	if t.sample != nil || t.reference == nil {
		return t.sample, nil
	}
	// A costly model gets shorter trees, and as many draws.
	steps := float64(leastRounds * len(drawScales) * phaseSteps * drawChains / kernel.Vector)
	depth := min(max(int(math.Log2(drawTime/steps/t.chain.Model.Cost())), 3), referenceDepth)
	var phases []*chain.Chain
	for _, factor := range drawScales {
		c, err := nutsAt(t.reference, t.reference.Sampler.Scale().Times(factor), depth)
		if err != nil {
			return nil, err
		}
		phases = append(phases, c)
	}
	// A neck is entered only now and then, so a small model gets more rounds.
	const groups = 2
	drawRounds := min(max(mostRounds*smallModel/int(t.chain.Model.Cost()+1), leastRounds), mostRounds)
	samples, err := parallel.Map(ctx, t.chain.Options.Threads, groups, func(group int) (sample []model.Point, err error) {
		states := make([]model.Point, drawChains/groups)
		for i := range states {
			states[i] = model.NewPoint(t.ends[i%len(t.ends)]...)
		}
		for k := 0; k < drawRounds*len(phases) && err == nil; k++ {
			t.chain.Options.Progress("sampling the target", int64(k+1), int64(drawRounds*len(phases)))
			key := t.chain.Key("draws").Derive(uint64(group)).Derive(uint64(k))
			err = burst.Visit(ctx, phases[k%len(phases)], slices.Clone(states), phaseSteps, math.Inf(1), key, func(chain int, _ int64, position []float64) {
				if states[chain] = model.NewPoint(position...); k >= len(phases) {
					sample = append(sample, states[chain])
				}
			})
		}
		return sample, unlessUnreadable(err)
	})
	t.sample = append([]model.Point{}, slices.Concat(samples...)...)
	return t.sample, err
}

// boxStarts are drawn as Stan draws its own, and have density.
func (t *terrain) boxStarts(count int) [][]float64 {
	random, starts := t.chain.Key("box").Rand(), make([][]float64, count)
	for i := range starts {
		starts[i] = make([]float64, t.chain.Dim())
		for j := range starts[i] {
			starts[i][j] = 4*random.Float64() - 2
		}
	}
	return t.WithDensity(starts)
}

func unlessUnreadable(err error) error {
	if burst.Unreadable(err) {
		return nil
	}
	return err
}

func points(list [][]float64) []model.Point {
	converted := make([]model.Point, len(list))
	for i, x := range list {
		converted[i] = model.NewPoint(x...)
	}
	return converted
}
