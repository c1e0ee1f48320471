package ensemble

import (
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newChain(logPDF string, settings sampler.Settings, options chain.Options) *chain.Chain {
	m := must(model.Formula{LogPDF: logPDF}.Compile())
	return must(chain.New(m, must(settings.New(m.Dim())), options))
}

func collect(t *testing.T, c *chain.Chain, plan Plan, keep func(Outcome) []float64) []float64 {
	t.Helper()
	var kept []float64
	plan.Key = c.Key("test")
	if err := Run(t.Context(), c, plan, func(o Outcome) error { kept = append(kept, keep(o)...); return nil }); err != nil {
		t.Fatal(err)
	}
	return kept
}

var samplers = map[string]sampler.Settings{
	"normal":          {Scale: []float64{1.2, 0.7}},
	"uniform":         {Proposal: "uniform", Scale: []float64{2}},
	"student-t":       {Proposal: "student-t", DF: 1.5},
	"covariance":      {Covariance: [][]float64{{1, 0.6}, {0.6, 0.8}}},
	"mala":            {Name: "mala", Scale: []float64{0.6, 0.8}},
	"mala covariance": {Name: "mala", Covariance: [][]float64{{0.5, 0.3}, {0.3, 0.6}}},
}

var covariance = [][]float64{{0.5, 0.3}, {0.3, 0.6}}

// others are the samplers beyond rwm and mala, with steps large enough that an error in a test or a weight would show.
var others = map[string]sampler.Settings{
	"mwg":                     {Name: "mwg", Scale: []float64{2, 1.5}, Weights: []float64{1, 3}},
	"mwg covariance":          {Name: "mwg", Covariance: covariance, Scale: []float64{2}},
	"ula":                     {Name: "ula", Scale: []float64{0.3}},
	"malta":                   {Name: "malta", Scale: []float64{1.2, 1.4}, Cap: 0.7},
	"malta covariance":        {Name: "malta", Covariance: covariance, Scale: []float64{1.5}},
	"barker":                  {Name: "barker", Scale: []float64{1.2, 1.6}},
	"barker covariance":       {Name: "barker", Covariance: covariance, Scale: []float64{2}},
	"hmc":                     {Name: "hmc", Scale: []float64{0.7, 1}, Leapfrogs: 3},
	"hmc covariance":          {Name: "hmc", Covariance: covariance, Leapfrogs: 2},
	"nuts":                    {Name: "nuts", Scale: []float64{0.8, 0.5}, MaxDepth: 3},
	"nuts covariance":         {Name: "nuts", Covariance: covariance, MaxDepth: 3},
	"independence":            {Name: "independence", Scale: []float64{1.5, 1.2}},
	"independence covariance": {Name: "independence", Covariance: covariance, Scale: []float64{2}},
}

func everySampler() map[string]sampler.Settings {
	all := maps.Clone(samplers)
	maps.Copy(all, others)
	return all
}

func TestSameBitsWhateverTheKernelsWidthAndThreads(t *testing.T) {
	// One tile holds chains in every arithmetic, and some change theirs on the way.
	starts := []model.Point{
		model.NewPoint(1, 2), model.NewPoint(3e7, -1e7), model.NewPoint(0, 0), model.NewPoint(1e200, 1e199),
		model.NewPoint(-40, 2), model.NewPoint(1e9, 1e9), model.NewPoint(1e16, 5),
	}
	plan := Plan{Chains: 45, Steps: 300, Start: func(i int) model.Point { return starts[i%len(starts)] }, Record: []int64{0, 7, 300}}
	for name, settings := range everySampler() {
		t.Run(name, func(t *testing.T) {
			plan := plan
			if _, slower := others[name]; slower {
				plan.Chains, plan.Steps, plan.Record = 21, 70, []int64{0, 7, 70}
			}
			run := func(options chain.Options) []float64 {
				c := newChain("log_sum_exp(-(1 + 16*x^2 + y^2)^0.4, -(1 + x^2 + 16*y^2)^0.4) + atan(x)", settings, options)
				return collect(t, c, plan, func(o Outcome) []float64 { return slices.Concat(o.Path, o.Displacement) })
			}
			want := run(chain.Options{Kernels: "portable", Threads: 1, TileWidth: 8})
			for i, kernels := range chain.KernelSets() {
				for _, options := range []chain.Options{{Kernels: kernels, Threads: 1}, {Kernels: kernels, Threads: 2 + i, TileWidth: 16}} {
					if !slices.Equal(run(options), want) {
						t.Errorf("%+v changes the result", options)
					}
				}
			}
			if slices.Equal(run(chain.Options{Seed: 1}), want) {
				t.Error("the seed changes nothing")
			}
		})
	}
}

func TestEachSamplerReachesItsTarget(t *testing.T) {
	const chains = 20000
	for name, settings := range samplers {
		for _, centre := range []string{"0", "1e30"} {
			t.Run(name+" at "+centre, func(t *testing.T) {
				start := must(model.ParsePoint(centre + ",0"))
				plan := Plan{Chains: chains, Steps: 250, Start: func(int) model.Point { return start }}
				checkTarget(t, collect(t, newChain(target(centre), settings, chain.Options{}), plan, func(o Outcome) []float64 { return o.Displacement }))
			})
		}
	}
}

func TestMemoryDoesNotGrowWithSteps(t *testing.T) {
	c := newChain("-x^2 - y^2", sampler.Settings{}, chain.Options{Threads: 1})
	allocated := func(steps int64) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		collect(t, c, Plan{Chains: 8, Steps: steps, Start: OnSphere(c, 8, 3)}, func(Outcome) []float64 { return nil })
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// One float for each step of each chain would be 64 MB.
	if short, long := allocated(1000), allocated(1_000_000); long > short+1<<20 {
		t.Errorf("allocated %d bytes for a short run and %d for a long one", short, long)
	}
}

func TestEvenSteps(t *testing.T) {
	if got := EvenSteps(10, 4); !slices.Equal(got, []int64{0, 3, 5, 8, 10}) {
		t.Errorf("got %v", got)
	}
	if got := EvenSteps(2, 100); !slices.Equal(got, []int64{0, 1, 2}) {
		t.Errorf("got %v", got)
	}
}
