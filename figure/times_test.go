package figure

import (
	"math"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/burnin"
	"github.com/fluidlim/fluidlim/model"
)

func TestAQueuesBurnInFallsByAThirdEachStep(t *testing.T) {
	const start, variance = 3000, 8.0 / 9
	request := burnin.Request{From: model.NewPoint(start), Ball: new(0.0), Chains: 1000}
	p := BurnIn(must(fluidlim.BurnIn(t.Context(), example("queue"), request, fluidlim.Settings{})).Result).Panels[0]
	median, band := drawn(p, Lines, blue)[0], drawn(p, Areas)[0]
	for i, at := range median {
		low, high, deviation := band[i], band[len(band)-1-i], math.Sqrt(variance*at[0])
		if at[0] < 1000 || at[0] > 8000 {
			continue
		}
		// Of 1000 draws, the median has a standard error of 0.04 deviations, and the 90% range one of 0.1.
		if math.Abs(at[1]-start+at[0]/3) > 0.2*deviation+2 || math.Abs((high[1]-low[1])/deviation-3.29) > 0.5 || low[0] != at[0] || high[0] != at[0] {
			t.Errorf("the median passes %v, between %v and %v", at, low, high)
		}
	}
	if arrival := drawn(p, Lines, vermillion)[0][0][0]; len(median) < 20 || math.Abs(arrival-3*start) > 0.2*3*math.Sqrt(variance*3*start) {
		t.Errorf("%d points, and arrival at %g", len(median), arrival)
	}
}

func TestTheFittedRateRunsThroughTheDistances(t *testing.T) {
	decay := fluidlim.Decay{From: model.NewPoint(20), Steps: []int64{100, 200, 300, 350, 400}}
	r := must(fluidlim.TV(t.Context(), example("queue"), decay, fluidlim.Settings{}))
	p := TV(r.Result, false).Panels[0]
	points, line := drawn(p, Dots)[0], drawn(p, Lines, vermillion)[0]
	for i, at := range points {
		if at != (Point{float64(decay.Steps[i]), float64(r.TV[i])}) || p.Y.share(at[1]) < 0 || p.Y.share(at[1]) > 1 {
			t.Errorf("distance %d is drawn at %v", i, at)
		}
	}
	// The spectral gap gives 2√(2/9) a step, and a factor n^−1.5 adds under 0.01 here.
	rate := math.Log(line[0][1]/last(line)[1]) / (last(line)[0] - line[0][0])
	if !p.Y.Log || math.Abs(last(line)[1]/last(points)[1]-1) > 1e-6 || math.Abs(rate+math.Log(2*math.Sqrt(2.0/9))) > 0.01 {
		t.Errorf("the line falls at %g, to %v", rate, last(line))
	}
}
