package vm

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// recursion is a volatility model unrolled over time: scalar code with no loop.
func recursion(x *graph.Node, steps int) *graph.Node {
	variance, total := x.At(0).Exp(), x.Number(0)
	for step := range steps {
		miss := x.At(1).Plus(float64(step) / float64(steps)).Square()
		total = total.Sub(variance.Log()).Sub(miss.Div(variance))
		variance = x.At(2).Square().Add(miss.Mul(x.At(3).Logistic())).Add(variance.Times(0.5))
	}
	return total
}

// hierarchy is a logistic regression with a slope, and a scaled effect for each group.
func hierarchy(x *graph.Node, rows int) *graph.Node {
	random := rand.New(rand.NewPCG(1, 1))
	groups, dose := make([]int, rows), make([]float64, rows)
	for i := range groups {
		groups[i], dose[i] = random.IntN(x.Len-2), random.NormFloat64()
	}
	effects := x.Gather(graph.Span(2, x.Len)).Mul(x.At(0).Exp())
	return x.At(1).Mul(x.Graph().Data(dose)).Plus(1).Add(effects.Gather(groups)).Softplus().Sum().Neg()
}

func regression(x *graph.Node, rows int) *graph.Node {
	return matrixProduct(rand.New(rand.NewPCG(1, 1)), x.Gather(graph.Span(1, x.Len)), rows, true).Add(x.At(0)).Softplus().Sum().Neg()
}

// BenchmarkGradient times each phase of a density with its gradient.
func BenchmarkGradient(b *testing.B) {
	const lanes = 32
	for _, c := range []struct {
		name      string
		density   func(x *graph.Node, size int) *graph.Node
		dim, size int
	}{
		{"recursion", recursion, 4, 10}, {"recursion", recursion, 4, 500}, {"recursion", recursion, 4, 5000},
		{"hierarchy", hierarchy, 52, 1e6}, {"regression", regression, 11, 1e5},
	} {
		b.Run(fmt.Sprint(c.name, c.size), func(b *testing.B) {
			x := graph.New().Input("x", c.dim)
			density := c.density(x, c.size)
			gradient, input := graph.Gradient(density, x), kernel.NewRows(c.dim*lanes)
			kernel.Fill(input, 0.3)
			program, set := Compile(density, gradient), kernel.Available()[0]
			bind := func(generated bool) *Machine {
				machine := program.Bind(set, lanes, func(*graph.Node) []float64 { return input }, kernel.NewRows(lanes), kernel.NewRows(len(input)))
				return machine.takePath(b, generated && native.Supports(set))
			}
			for _, phase := range []struct {
				name string
				run  func()
			}{
				{"compile", func() { Compile(density, gradient) }}, {"bind", func() { bind(false) }}, {"generate", func() { bind(true) }},
				{"kernels", bind(false).Run}, {"native", bind(true).Run},
			} {
				b.Run(phase.name, func(b *testing.B) {
					for phase.run(); b.Loop(); {
						phase.run()
					}
					b.ReportMetric(float64(program.Rows()), "rows")
				})
			}
		})
	}
}
