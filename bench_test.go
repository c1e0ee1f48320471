package fluidlim_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// reportMemory reports all that the process has taken from the system, which
// bounds its peak. Run one benchmark at a time to see its own.
func reportMemory(b *testing.B) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys)/1e6, "MB")
}

func BenchmarkAnalyze(b *testing.B) {
	for _, e := range catalog.All() {
		b.Run(e.Name, func(b *testing.B) {
			for b.Loop() {
				must(fluidlim.Analyze(b.Context(), example(e.Name), fluidlim.Settings{}))
			}
			reportMemory(b)
		})
	}
}

func BenchmarkMillionChains(b *testing.B) {
	for b.Loop() {
		must(fluidlim.Simulate(b.Context(), example("wedge"), fluidlim.Run{Radius: 1000, Steps: 100, Chains: 1e6}, fluidlim.Settings{}))
	}
	reportMemory(b)
}

func benchmarkSteps(b *testing.B, p fluidlim.Problem, run fluidlim.Run, kernels string) {
	for b.Loop() {
		must(fluidlim.Simulate(b.Context(), p, run, fluidlim.Settings{Threads: 1, Kernels: kernels}))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*run.Chains)/float64(run.Steps), "ns/step")
}

func BenchmarkStep(b *testing.B) {
	langevin := example("weibull-mixture")
	langevin.Sampler = sampler.Settings{Name: "mala"}
	for _, kernels := range chain.KernelSets() {
		for _, workload := range []struct {
			name    string
			problem fluidlim.Problem
			steps   int64
			chains  int
		}{
			{"wedge", example("wedge"), 500, 8192},
			{"gaussian-mixture", example("gaussian-mixture"), 500, 8192},
			{"weibull-mixture", example("weibull-mixture"), 2000, 2048},
			{"dimension-50", fluidlim.Problem{Model: must(model.Formula{LogPDF: "-(1+dot_self(x))^0.25", Dim: 50}.Compile())}, 2000, 256},
			{"weibull-mala", langevin, 2000, 2048},
		} {
			b.Run(kernels+"/"+workload.name, func(b *testing.B) {
				benchmarkSteps(b, workload.problem, fluidlim.Run{Radius: 1000, Steps: workload.steps, Chains: workload.chains}, kernels)
			})
		}
	}
}

func BenchmarkFarStep(b *testing.B) {
	for _, name := range []string{"wedge", "gaussian-mixture", "weibull-mixture"} {
		for _, radius := range []float64{1e14, 1e100} {
			b.Run(fmt.Sprintf("%s/%g", name, radius), func(b *testing.B) {
				benchmarkSteps(b, example(name), fluidlim.Run{From: model.NewPoint(0.6, 0.8), Radius: radius, Steps: 2000, Chains: 1024}, "")
			})
		}
	}
}
