package tail

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Mode is a local maximum of the density.
type Mode struct {
	Point []float64
	// Share is its part of the mass of the modes that were found.
	Share float64
	// Barrier is how far log π falls below both, on the straight way to the nearest heavier mode.
	Barrier float64
}

// leastBarrier is the fall in log π that sets two modes apart.
const leastBarrier = 3

// Modes climbs from each start, and returns the separate maxima, heaviest first.
func (e *Explorer) Modes(ctx context.Context, starts [][]float64) ([]Mode, error) {
	type summit struct {
		*crest
		logMass float64
	}
	summits, err := each(ctx, e, len(starts), func(g *gauge, i int) summit {
		c := newCrest(e.framed(starts[i]), nil, 0, 10*e.Radius)
		if found, _ := g.climb(c, 60); !found {
			return summit{logMass: math.NaN()}
		}
		_, _, logVolume := c.align()
		return summit{c, c.height + logVolume + sumOfLogs(g.breadths(c))}
	})
	summits = slices.DeleteFunc(summits, func(s summit) bool { return s.logMass-s.logMass != 0 })
	slices.SortStableFunc(summits, func(a, b summit) int { return cmp.Compare(b.logMass, a.logMass) })

	g := e.gauges.Get()
	defer e.gauges.Put(g)
	var kept []summit
	var modes []Mode
	total := 0.0
	for _, s := range summits {
		barrier := math.Inf(1)
		for _, other := range kept {
			way := make([][]float64, 31)
			for k := range way {
				way[k] = s.moved(float64(k+1)/32, floats.SubTo(make([]float64, e.dim), other.z, s.z))
			}
			barrier = min(barrier, min(s.height, other.height)-slices.Min(g.height(way...)))
		}
		if barrier > leastBarrier {
			weight := math.Exp(s.logMass - summits[0].logMass)
			kept, modes, total = append(kept, s), append(modes, Mode{e.Along(s.z, 1), weight, barrier}), total+weight
		}
	}
	for i := range modes {
		modes[i].Share /= total
	}
	return modes, err
}
