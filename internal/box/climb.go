package box

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// MaxSearchDimension is the most coordinates in which a search is affordable: each round takes their square.
const MaxSearchDimension = 500

// A climber is a point on its way up sign·log π.
type climber struct {
	at     []float64
	height float64
	stride float64
}

// A search is a pattern search, which needs neither a gradient nor smoothness,
// and moves all its climbers in two batches a round.
type search struct {
	*Box
	sign    float64
	confine func(x []float64) // moves a trial into the region that is searched
	finest  float64           // the stride at which a climber stops
	rounds  int
}

// from returns the climbers that end with a density, highest first.
func (s search) from(ctx context.Context, starts [][]float64, stride float64) []*climber {
	var climbers []*climber
	for k, height := range s.heights(starts) {
		if isFinite(height) {
			climbers = append(climbers, &climber{starts[k], height, stride})
		}
	}
	active := slices.Clone(climbers)
	for round := 0; round < s.rounds && len(active) > 0 && ctx.Err() == nil; round++ {
		// In many dimensions a batch is one climber's trials.
		for batch := range slices.Chunk(active, max(1, 1<<16/s.dim/s.dim)) {
			s.advance(batch)
		}
		active = slices.DeleteFunc(active, func(c *climber) bool { return c.stride < s.finest || !isFinite(c.height) })
	}
	slices.SortStableFunc(climbers, func(a, b *climber) int { return cmp.Compare(b.height, a.height) })
	return climbers
}

// heights confines the points, and evaluates them. A NaN is lowest of all.
func (s search) heights(points [][]float64) []float64 {
	for _, x := range points {
		s.confine(x)
	}
	heights := s.values(points)
	for k, value := range heights {
		if heights[k] = s.sign * value; value != value {
			heights[k] = math.Inf(-1)
		}
	}
	return heights
}

// advance tries a stride both ways in each coordinate, and then some multiples
// of the move to the top of the parabolas that those show.
func (s search) advance(climbers []*climber) {
	multiples := []float64{0.1, 0.3, 1, 3}
	var sides, leaps [][]float64
	for _, c := range climbers {
		for i := range 2 * s.dim {
			sides = append(sides, slices.Clone(c.at))
			sides[len(sides)-1][i/2] += c.stride * float64(1-2*(i%2))
		}
	}
	sideHeights := s.heights(sides)
	for k, c := range climbers {
		move := make([]float64, s.dim)
		for i := range move {
			up, down := sideHeights[2*(k*s.dim+i)]-c.height, sideHeights[2*(k*s.dim+i)+1]-c.height
			if share := (up - down) / max(-2*(up+down), math.Abs(up-down)/2); isFinite(share) {
				move[i] = share * c.stride
			}
		}
		for _, multiple := range multiples {
			leaps = append(leaps, floats.AddScaledTo(make([]float64, s.dim), c.at, multiple, move))
		}
	}
	leapHeights := s.heights(leaps)
	for k, c := range climbers {
		side, leap := 2*s.dim, len(multiples)
		trials := slices.Concat(sides[k*side:][:side], leaps[k*leap:][:leap])
		heights := slices.Concat(sideHeights[k*side:][:side], leapHeights[k*leap:][:leap])
		best := floats.MaxIdx(heights)
		if !(heights[best] > c.height+1e-12*(1+math.Abs(c.height))) { // no gain beyond rounding
			c.stride /= 8
			continue
		}
		c.stride = max(floats.Distance(trials[best], c.at, math.Inf(1)), c.stride/8)
		c.at, c.height = trials[best], heights[best]
	}
}
