package ensemble

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// In the target, about its centre, exp(x) is Gamma(2) and y − x/2 is an independent standard normal.
func target(centre string) string {
	return fmt.Sprintf("2*(x - %s) - exp(x - %[1]s) - (y - (x - %[1]s)/2)^2/2", centre)
}

// checkTarget tests pairs (x, y) against the target, on 25 cells of equal mass.
func checkTarget(t *testing.T, pairs []float64) {
	t.Helper()
	var cells [25]float64
	for pair := range slices.Chunk(pairs, 2) {
		u, v := distuv.Gamma{Alpha: 2, Beta: 1}.CDF(math.Exp(pair[0])), distuv.UnitNormal.CDF(pair[1]-pair[0]/2)
		cells[5*int(5*u)+int(5*v)]++
	}
	chiSquare, expected := 0.0, float64(len(pairs))/2/25
	for _, count := range cells {
		chiSquare += (count - expected) * (count - expected) / expected
	}
	if p := (distuv.ChiSquared{K: 24}).Survival(chiSquare); p < 1e-4 {
		t.Errorf("χ² = %.1f on 24 degrees of freedom", chiSquare)
	}
}

func TestEachSamplerLeavesItsTargetUnchanged(t *testing.T) {
	random, draws := rand.New(rand.NewPCG(1, 2)), make([][]float64, 20000)
	for i := range draws {
		x := math.Log(random.ExpFloat64() + random.ExpFloat64())
		draws[i] = []float64{x, x/2 + random.NormFloat64()}
	}
	for name, settings := range everySampler() {
		for centre, chains := range map[string]int{"0": len(draws), "1e30": 1500} {
			if name == "ula" || settings.Name == "independence" && centre != "0" { // biased, and tied to the origin
				continue
			}
			t.Run(name+" at "+centre, func(t *testing.T) {
				t.Parallel()
				origin, moved := must(model.ParsePoint(centre+",0")), 0.0
				plan := Plan{Chains: chains, Steps: 20, Start: func(i int) model.Point { return origin.Plus(draws[i]) }}
				checkTarget(t, collect(t, newChain(target(centre), settings, chain.Options{}), plan, func(o Outcome) []float64 {
					moved += math.Abs(o.Displacement[0]) / float64(chains)
					return []float64{draws[o.Index][0] + o.Displacement[0], draws[o.Index][1] + o.Displacement[1]}
				}))
				if moved < 0.5 { // two independent draws are 0.89 apart
					t.Errorf("the chains moved by only %.2f", moved)
				}
			})
		}
	}
}

// On N(0, C) with LL' = σ²C, ula is an autoregression with covariance C/(1 − σ²/4).
func TestUnadjustedLangevinHasItsKnownBias(t *testing.T) {
	const chains = 40000
	c := newChain("-x^2/2 - (y - x)^2/2", sampler.Settings{Name: "ula", Covariance: [][]float64{{1, 1}, {1, 2}}}, chain.Options{})
	plan := Plan{Chains: chains, Steps: 30, Start: func(int) model.Point { return model.NewPoint(1, 1) }}
	products := collect(t, c, plan, func(o Outcome) []float64 { return []float64{o.Position[0] * o.Position[1]} })
	if mean, deviation := stat.MeanStdDev(products, nil); math.Abs(mean-4.0/3) > 4*deviation/math.Sqrt(chains) {
		t.Errorf("E[xy] is %.3f, want 4/3", mean)
	}
}

func TestWhereAPathIsRecordedChangesNoStepOfNUTS(t *testing.T) {
	c := newChain(target("0"), sampler.Settings{Name: "nuts", Scale: []float64{0.3}}, chain.Options{})
	run := func(record ...int64) []float64 {
		plan := Plan{Chains: 20, Steps: 100, Start: OnSphere(c, 20, 1), Record: record}
		return collect(t, c, plan, func(o Outcome) []float64 { return append(slices.Clone(o.Position), o.Trees.Leapfrogs) })
	}
	if !slices.Equal(run(), run(1, 2, 50, 99)) {
		t.Error("the lanes' draws depend on where they stop")
	}
}
