package box

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// spikes returns the points on some lines through the bulk where log π is not
// smooth. A line crosses every surface of poles, however weakly that draws a climb.
func (b *Box) spikes() [][]float64 {
	const samples, reach, mostOnALine = 1024, 5.3, 6 // sinh(reach) is 100
	const apart = 6                                  // samples: clear of the differences that one spike disturbs
	var found [][]float64
	for k, direction := range b.directions("lines", 6) {
		origin := scaled(0.1, b.directions("origins", 6))[k]
		at := func(t float64) []float64 {
			return floats.AddScaledTo(make([]float64, b.dim), origin, math.Sinh(t), direction)
		}
		ts := floats.Span(make([]float64, samples), -reach, reach)
		sizes := b.irregularities(at, ts)
		contrast := func(i int) float64 { return sizes[i] / (min(sizes[i-apart], sizes[i+apart]) + 1e-9) }
		var peaks []int
		for i := apart; i < len(sizes)-apart; i++ {
			if floats.MaxIdx(sizes[i-apart:i+apart+1]) == apart && contrast(i) > 3 {
				peaks = append(peaks, i)
			}
		}
		slices.SortStableFunc(peaks, func(i, j int) int { return cmp.Compare(contrast(j), contrast(i)) })
		for _, i := range peaks[:min(len(peaks), mostOnALine)] {
			t := ts[i]
			for spacing := (ts[1] - ts[0]) / 4; spacing > 1e-16; spacing /= 4 {
				around := floats.Span(make([]float64, 25), t-12*spacing, t+12*spacing)
				t = around[floats.MaxIdx(b.irregularities(at, around))]
			}
			found = append(found, at(t))
		}
	}
	return found
}

// irregularities returns the size of the fourth difference of log π about each of
// some even places on a line. It is +∞ where the density starts or ends.
func (b *Box) irregularities(at func(float64) []float64, places []float64) []float64 {
	points := make([][]float64, len(places))
	for i, t := range places {
		points[i] = at(t)
	}
	y, sizes := b.values(points), make([]float64, len(places))
	for i := 2; i < len(y)-2; i++ {
		if isFinite(y[i]) != isFinite(y[i+1]) {
			sizes[i] = math.Inf(1)
		} else if difference := y[i-2] - 4*y[i-1] + 6*y[i] - 4*y[i+1] + y[i+2]; isFinite(difference) {
			sizes[i] = math.Abs(difference)
		}
	}
	return sizes
}
