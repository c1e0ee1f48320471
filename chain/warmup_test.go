package chain

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

func warmedUp(t *testing.T, formula string, settings sampler.Settings, options Options) (*Chain, bool) {
	t.Helper()
	c, settled, err := newChain(t, model.Formula{LogPDF: formula}, settings, options).WarmedUp(t.Context(), settings.Covariance != nil)
	if err != nil {
		t.Fatal(err)
	}
	return c, settled
}

// acceptance is the mean over some steps of 256 chains: of the statistic for nuts, and otherwise of the moves.
func acceptance(t *testing.T, c *Chain, start model.Point) (mean float64) {
	const chains, steps = 256, 40
	tile := c.NewTile(chains)
	err := errors.Join(tile.Start(slices.Repeat([]model.Point{start}, chains), 1, 0), tile.Advance(t.Context(), 300))
	for range steps {
		err = errors.Join(err, tile.Advance(t.Context(), 1))
		for lane := range chains {
			if trees := tile.Trees(lane); trees.Steps > 0 {
				mean += trees.Acceptance / trees.Steps
			} else if tile.Moved(lane) {
				mean++
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return mean / chains / steps
}

func TestAWarmUpFindsScalesAMillionApart(t *testing.T) {
	deviations := []float64{1e3, 1e-3, 1}
	// Stan's short last window leaves the acceptance of a trajectory above its target of 0.8.
	for name, want := range map[string][2]float64{
		"rwm": {0.18, 0.29}, "mwg": {0.39, 0.49}, "mala": {0.52, 0.63}, "malta": {0.52, 0.63}, "barker": {0.52, 0.63},
		"hmc": {0.75, 0.98}, "nuts": {0.8, 0.95}, "ula": {1, 1}, "independence": {0.3, 0.8},
	} {
		c, _ := warmedUp(t, "-(x/1000)^2/2 - (1000*y)^2/2 - z^2/2", sampler.Settings{Name: name}, Options{})
		sizes := c.Sampler.Scale().Sizes()
		for i, size := range sizes {
			if ratio := size / deviations[i] / sizes[2]; ratio < 0.6 || ratio > 1/0.6 {
				t.Errorf("%s: the scale %v is out of proportion", name, sizes)
			}
		}
		if got := acceptance(t, c, model.NewPoint(0, 0, 0)); got < want[0] || got > want[1] {
			t.Errorf("%s accepts %.3f at the scale %v, want %v", name, got, sizes, want)
		}
	}
}

func TestAWarmUpDependsOnTheSeedAlone(t *testing.T) {
	for _, name := range []string{"rwm", "nuts"} {
		run := func(options Options) []float64 {
			c, settled := warmedUp(t, "2*x - exp(x) - (y - x/2)^2/2", sampler.Settings{Name: name}, options)
			if !settled {
				t.Errorf("%s did not settle", name)
			}
			return c.Sampler.Scale().Sizes()
		}
		if want := run(Options{}); !slices.Equal(run(Options{Threads: 5, TileWidth: 64, Kernels: "portable"}), want) || slices.Equal(run(Options{Seed: 1}), want) {
			t.Errorf("%s: the scale should change with the seed, and with nothing else", name)
		}
	}
}

func TestAWarmUpKeepsTheShapeOfACovariance(t *testing.T) {
	c, _ := warmedUp(t, "-x^2/2 - (y - x)^2/2", sampler.Settings{Name: "mala", Covariance: [][]float64{{100, 100}, {100, 200}}}, Options{})
	kick := c.Sampler.Scale().Kick([]float64{1, 0})
	if got := acceptance(t, c, model.NewPoint(0, 0)); kick[0] != kick[1] || math.Abs(got-0.574) > 0.06 {
		t.Errorf("the first column is %v, and the acceptance %.3f", kick, got)
	}
}

func TestAWarmUpOnTargetsWithNoBulk(t *testing.T) {
	for _, settings := range []sampler.Settings{{}, {Name: "barker"}, {Name: "nuts", MaxDepth: 6}} {
		for formula, flat := range map[string]bool{"x": false, "0*x - y^2": true, "-log1p_exp(-x)": true, "-log(1 + x^2)": false} {
			c, settled := warmedUp(t, formula, settings, Options{})
			sizes := c.Sampler.Scale().Sizes()
			if flat && settled || !(slices.Min(sizes) >= 1/widestScale && slices.Max(sizes) <= widestScale) {
				t.Errorf("%v on %s: settled is %v", c.Sampler, formula, settled)
			}
		}
	}
	if _, _, err := newChain(t, model.Formula{LogPDF: "log(x - 5) - x"}, sampler.Settings{}, Options{}).WarmedUp(t.Context(), false); !errors.Is(err, ErrNoDensity) {
		t.Errorf("with no density in the box: got %v", err)
	}
}

func TestTheProgramOfATrajectoryDoesNotGrowWithItsLength(t *testing.T) {
	program := func(leapfrogs int) string {
		return newChain(t, model.Formula{LogPDF: "-x^4 - y^2"}, sampler.Settings{Name: "hmc", Leapfrogs: leapfrogs}, Options{}).programs.near().step.String()
	}
	if program(1) != program(sampler.MaxLeapfrogs) {
		t.Error("the programs differ")
	}
}
