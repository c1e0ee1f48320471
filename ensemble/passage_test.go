package ensemble

import (
	"math"
	"slices"
	"testing"

	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

func passageFrom(c *chain.Chain, goal Goal, chains int, from ...float64) *Passage {
	return must(NewPassage(c, goal, chains, func(int) model.Point { return model.NewPoint(from...) }, c.Key("test")))
}

// A queue with a drift of −½ empties from n in 2n steps on average, and the area under its path is n² + 2n.
func TestPassageOfAQueue(t *testing.T) {
	m := must(catalog.Model("queue", map[string]string{"arrival": "1", "service": "3"}))
	p := passageFrom(must(chain.New(m, must(sampler.Settings{}.On(m)), chain.Options{})), Goal{}, 4000, 10)
	areas, visits := make([]float64, 4000), make([]int64, 4000)
	p.Visit = func(chain int, _ int64, position []float64) {
		areas[chain], visits[chain] = areas[chain]+position[0], visits[chain]+1
	}
	if err := p.Run(t.Context(), 1e6, math.Inf(1)); err != nil {
		t.Fatal(err)
	}
	var sums moments.Vector
	for i, traveller := range p.Travellers {
		if sums.Add(float64(traveller.Steps), areas[i]); traveller.Fate != Arrived || visits[i] != traveller.Steps || traveller.At.At(0) != 0 {
			t.Fatalf("chain %d ended as %+v after %d visits", i, traveller, visits[i])
		}
	}
	for i, want := range []float64{20, 120} {
		if got, stdErr := sums.Mean()[i], sums.StdErr()[i]; math.Abs(got-want) > 4*stdErr {
			t.Errorf("mean %d is %g ± %.2g, want %g", i, got, stdErr, want)
		}
	}
}

// On a quartic, ula comes home from 1.9 or explodes, by chance.
func TestPassageIgnoresTilesAndOutlivesEscapes(t *testing.T) {
	var first []Traveller
	for _, options := range []chain.Options{{Threads: 1}, {Threads: 3, TileWidth: 8}} {
		p := passageFrom(newChain("-x^4/4", sampler.Settings{Name: "ula"}, options), Goal{Radius: 0.05}, 200, 1.9)
		if err := p.Run(t.Context(), 1e4, math.Inf(1)); err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = p.Travellers
		}
		counts := map[Fate]int{}
		for _, traveller := range p.Travellers {
			counts[traveller.Fate]++
		}
		same := slices.EqualFunc(first, p.Travellers, func(a, b Traveller) bool { return a.Fate == b.Fate && a.Steps == b.Steps && a.At.Equal(b.At) })
		if !same || counts[Arrived] == 0 || counts[Escaped] == 0 || counts[Running] > 0 {
			t.Errorf("under %+v the fates are %v, and the same as before: %t", options, counts, same)
		}
	}
}

func TestPassageKeepsFarDigits(t *testing.T) {
	p := passageFrom(newChain("-x^2", sampler.Settings{}, chain.Options{}), Goal{Radius: 1}, 64, 1e30)
	if err := p.Run(t.Context(), 200, math.Inf(1)); err != nil {
		t.Fatal(err)
	}
	var gain moments.Vector
	for _, traveller := range p.Travellers {
		gain.Add(model.NewPoint(1e30).Minus(traveller.At)...)
	}
	if got, want := gain.Mean()[0], 200/math.Sqrt(2*math.Pi); math.Abs(got-want) > 4*gain.StdErr()[0] {
		t.Errorf("the chains gained %g, want %g", got, want)
	}
}
