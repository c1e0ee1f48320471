package distance

import (
	"math"

	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/stability"
)

// A Fit is a rate of the predicted kind, through the last distances that are well measured.
type Fit struct {
	Kind string `json:"kind"`
	// Exponent is c in exp(−c·n), γ in A·exp(−c·n^γ), or a in n^−a.
	Exponent float64 `json:"exponent"`
	// Error is what the errors of the distances leave in it. It does not cover the way still to go to n = ∞.
	Error maybe.Number `json:"error"`
	Steps []int64      `json:"steps"`
}

// fit returns nil if too few distances are known to within a third, and falling.
func fit(kind string, steps []int64, values, errs []float64) *Fit {
	needed := map[string]int{stability.RateGeometric: 2, stability.RatePower: 2, stability.RateStretched: 3}[kind]
	f := &Fit{Kind: kind}
	var n, logs, doubts []float64
	// Points that are close together would magnify their errors.
	for i := len(steps) - 1; i >= 0 && len(n) < needed; i-- {
		if errs[i] < values[i]/3 && (len(n) == 0 || 1.3*float64(steps[i]) <= n[0] && math.Log(values[i]) > logs[0]+0.1) {
			f.Steps, n = append([]int64{steps[i]}, f.Steps...), append([]float64{float64(steps[i])}, n...)
			logs, doubts = append([]float64{math.Log(values[i])}, logs...), append([]float64{errs[i] / values[i]}, doubts...)
		}
	}
	if needed == 0 || len(n) < needed {
		return nil
	}
	if f.Exponent = exponent(kind, n, logs); math.IsNaN(f.Exponent) {
		return nil
	}
	for i, doubt := range doubts {
		logs[i] += doubt
		f.Error = maybe.Number(math.Hypot(float64(f.Error), exponent(kind, n, logs)-f.Exponent))
		logs[i] -= doubt
	}
	return f
}

func exponent(kind string, n, logs []float64) float64 {
	switch kind {
	case stability.RateGeometric:
		return (logs[0] - logs[1]) / (n[1] - n[0])
	case stability.RatePower:
		return (logs[0] - logs[1]) / math.Log(n[1]/n[0])
	}
	// The second fall over the first depends on γ alone, and grows with it.
	excess := func(gamma float64) float64 {
		return (math.Pow(n[2]/n[1], gamma)-1)/(1-math.Pow(n[0]/n[1], gamma)) - (logs[1]-logs[2])/(logs[0]-logs[1])
	}
	low, high := 1e-3, 4.0
	if !(excess(low) < 0 && excess(high) > 0) {
		return math.NaN()
	}
	for high-low > 1e-9 {
		if middle := (low + high) / 2; excess(middle) < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
