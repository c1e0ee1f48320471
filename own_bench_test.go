package fluidlim_test

import (
	"testing"

	"github.com/fluidlim/fluidlim"
)

func BenchmarkOwnChain(b *testing.B) {
	const chains, steps = 256, 10_000
	for _, c := range []struct {
		name, from string
		problem    fluidlim.Problem
	}{
		{"queue", "0", example("queue")},
		{"tandem", "0,0", example("tandem")},
		{"threshold-autoregression", "0", example("threshold-autoregression")},
		{"queue-at-1e100", "1e100", example("queue")},
		{"poisson", "0", own(onHalfLine, "fmax(x + poisson_rng(2.5) - 3, 0)")},
		{"gamma", "0", own(onHalfLine, "fmax(x + gamma_rng(2.5, 1) - 3, 0)")},
		{"poisson-of-the-state", "0", own(onHalfLine, "poisson_rng(1 + x / 2)")},
		{"go-function", "0", stepFunction(func(x, z, _ float64) float64 { return max(x+z-0.5, 0) })},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(fluidlim.Simulate(b.Context(), c.problem, fluidlim.Run{From: point(c.from), Chains: chains, Steps: steps}, fluidlim.Settings{Threads: 1}))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/chains/steps, "ns/step")
		})
	}
}
