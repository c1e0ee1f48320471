package fluidlim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

func ExampleAnalyze() {
	target, err := model.Formula{PDF: "exp(-(1 + x^2 + y^2)^delta)", Set: map[string]string{"delta": "0.25"}}.Compile()
	if err != nil {
		log.Fatal(err)
	}
	problem := fluidlim.Problem{Model: target, Sampler: sampler.Settings{Name: "mala", Scale: []float64{0.5}}}
	result, err := fluidlim.Analyze(context.Background(), problem, fluidlim.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: half the distance takes %.2f·r^%g steps\n", result.Ergodicity, result.Fluid.Time, 1+result.Beta)
	// Output: subgeometric: half the distance takes 6.90·r^1.5 steps
}

func ExampleDrift() {
	wedge, _ := catalog.Model("wedge", nil)
	result, err := fluidlim.Drift(context.Background(), fluidlim.Problem{Model: wedge}, model.NewPoint(3, 1), fluidlim.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("drift %.3f, limit %.3f\n", result.Drift, result.Field)
	// Output: drift [-0.317 -0.074], limit [-0.378 -0.126]
}

func ExampleFlow() {
	mixture, _ := catalog.Model("gaussian-mixture", nil)
	result, err := fluidlim.Flow(context.Background(), fluidlim.Problem{Model: mixture}, model.NewPoint(1, 1), 0, fluidlim.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	for _, branch := range result.Branches {
		fmt.Printf("with probability %.1f, %s at time %.2f\n", branch.Probability, branch.Ending, branch.Time)
	}
	// Output:
	// with probability 0.5, arrives at time 4.55
	// with probability 0.5, arrives at time 4.55
}

func ExampleSimulate() {
	wedge, _ := catalog.Model("wedge", nil)
	run := fluidlim.Run{From: model.NewPoint(0.6, 0.8), Radius: 10000, Time: 1}
	result, err := fluidlim.Simulate(context.Background(), fluidlim.Problem{Model: wedge}, run, fluidlim.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("at %.2f, within %.2f of the fluid limit\n", result.Final.Mean, result.Gap)
	// Output: at [0.36 0.48], within 0.01 of the fluid limit
}
