package burnin

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// Starts describes a search of the box (−2, 2), from which Stan draws its starts.
type Starts struct {
	// Tried counts the corners and the random points that have density.
	Tried int `json:"tried"`
	// Median is the steps from a random point, and Arrived the share of such chains that arrived within Followed steps.
	Median   maybe.Number `json:"median"`
	Arrived  float64      `json:"arrived"`
	Followed int64        `json:"followed"`
}

const (
	startBox                   = 2
	randomStarts, cornerStarts = 64, 32
	searchWork                 = 5e8
)

// BoxStarts draws so many of Stan's default starts, and keeps those that have density.
func BoxStarts(c *chain.Chain, count int) []model.Point {
	random := c.Key("default starts").Rand()
	return withDensity(c, count, func(int, int) float64 { return startBox * (2*random.Float64() - 1) })
}

// corners returns those of the box, or in many dimensions the two on its diagonal and some at random.
func corners(c *chain.Chain) []model.Point {
	random, all := c.Key("corners").Rand(), 1<<min(c.Dim(), 30)
	return withDensity(c, min(all, cornerStarts), func(k, i int) float64 {
		switch {
		case all <= cornerStarts:
			k >>= i
		case k > 1:
			k = random.IntN(2)
		}
		return startBox * float64(1-k%2*2)
	})
}

func withDensity(c *chain.Chain, count int, coordinate func(k, i int) float64) (points []model.Point) {
	x, tile := make([]float64, c.Dim()), c.InFloat64().NewRunner(8)
	for k := range count {
		for i := range x {
			x[i] = coordinate(k, i)
		}
		if point := model.NewPoint(x...); tile.Start([]model.Point{point}, 0, 0) == nil {
			points = append(points, point)
		}
	}
	return points
}

// worstStart runs a few chains from each start, and then more from the worst quarter, until one is left.
func worstStart(ctx context.Context, c *chain.Chain, g goal) (model.Point, *Starts, error) {
	if c.Model.IsChain() {
		return model.Point{}, nil, fault.Inputf("a chain of your own has no default starts: give one with --from")
	}
	starts := BoxStarts(c, randomStarts)
	drawn := len(starts)
	if drawn == 0 {
		return model.Point{}, nil, fault.Inputf("at each of %d points from the box (-2, 2), %w: give a start with --from", randomStarts, chain.ErrNoDensity)
	}
	starts = append(starts, corners(c)...)
	var report *Starts
	for each := 4; len(starts) > 1 || report == nil; each *= 3 {
		s, err := newSimulation(c, g, starts, each*len(starts), c.Key("worst start").Derive(uint64(each)))
		if err == nil {
			err = s.advance(ctx, max(searchWork, costly(c, len(s.runs))))
		}
		if err != nil {
			return model.Point{}, nil, err
		}
		type score struct {
			start            model.Point
			median, distance float64 // that is left, which ranks the starts from which no chain arrived
		}
		scores, runs, random := make([]score, len(starts)), s.sample().runs, sample{}
		for k, start := range starts {
			var own sample
			for i := k; i < len(runs); i += len(starts) {
				own.runs, scores[k].distance = append(own.runs, runs[i]), scores[k].distance+g.Distance(s.Travellers[i].At.Float64s())
			}
			sorted := own.sorted()
			scores[k].start, scores[k].median = start, (sorted[each/2-1]+sorted[each/2])/2
			if k < drawn {
				random.runs = append(random.runs, own.runs...)
			}
		}
		if report == nil {
			report = &Starts{len(starts), finite(random.median()), random.arrived(), s.Steps}
		}
		slices.SortStableFunc(scores, func(a, b score) int {
			return cmp.Or(cmp.Compare(b.median, a.median), cmp.Compare(b.distance, a.distance))
		})
		starts = starts[:(len(starts)+3)/4]
		if math.IsInf(scores[0].median, 1) { // more chains would not tell such starts apart
			starts = starts[:1]
		}
		for k := range starts {
			starts[k] = scores[k].start
		}
	}
	return starts[0], report, nil
}
