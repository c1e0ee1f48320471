package chain

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

func TestFarChainsMoveAsNearOnesDo(t *testing.T) {
	// On a linear slope the same noise makes the same moves at any radius.
	var want []float64
	for _, at := range []string{"1e4,-1e4", "1e14,-1e14", "1e100,-1e100", "1e300,-1e300"} {
		start, _ := model.ParsePoint(at)
		tile := newChain(t, model.Formula{PDF: "exp(-abs(x)) * exp(-2 * abs(y))"}, sampler.Settings{}, Options{}).NewTile(8)
		got := make([]float64, 2)
		if err := errors.Join(tile.Start([]model.Point{start}, 1, 0), tile.Advance(t.Context(), 1000)); err != nil {
			t.Fatal(err)
		}
		if tile.Displacement(0, got); want == nil {
			want = got
		}
		if math.Hypot(got[0]-want[0], got[1]-want[1]) > 1e-8 || got[0] > -100 {
			t.Errorf("from %s: moved by %v, want %v", at, got, want)
		}
	}
}

func TestAContractionComesAllTheWayHome(t *testing.T) {
	start, _ := model.ParsePoint("1e100")
	tile := newChain(t, model.Formula{LogPDF: "-x^2/2"}, sampler.Settings{Name: "mala"}, Options{}).NewTile(8)
	if err := errors.Join(tile.Start(slices.Repeat([]model.Point{start}, 8), 1, 0), tile.Advance(t.Context(), 400)); err != nil {
		t.Fatal(err)
	}
	position := make([]float64, 1)
	for lane := range 8 {
		if tile.Position(lane, position); position[0] == 0 || math.Abs(position[0]) > 5 || tile.Arithmetic(lane) != Plain {
			t.Errorf("after 400 halvings from 1e100: at %v under %v", position, tile.Arithmetic(lane))
		}
	}
}

func TestStartsThatCannotRun(t *testing.T) {
	for _, test := range []struct {
		formula, sampler string
		at               float64
		want             error
	}{
		{"log(x) - x", "rwm", -1, ErrNoDensity},
		{"log(x) - x", "rwm", -1e50, ErrNoDensity},
		{"-log(abs(x))", "rwm", 0, ErrNoDensity},
		{"-sqrt(abs(x))", "mala", 0, ErrNoGradient},
		{"-sqrt(abs(x))", "rwm", 0, nil},
		{"-exp(x^2)", "rwm", 1e20, ErrOutOfRange},
		{"log(1 - tanh(x)^2)", "rwm", 1e20, ErrOutOfRange}, // which is not a density of zero
		{"-1/exp(-x^2)", "rwm", 1e20, ErrOutOfRange},
	} {
		tile := newChain(t, model.Formula{LogPDF: test.formula}, sampler.Settings{Name: test.sampler}, Options{}).NewTile(8)
		if err := tile.Start([]model.Point{model.NewPoint(test.at)}, 0, 0); !errors.Is(err, test.want) {
			t.Errorf("%s from %g: got %v, want %v", test.formula, test.at, err, test.want)
		}
	}
}

func TestAdvanceStopsWhenCancelled(t *testing.T) {
	tile := newChain(t, model.Formula{LogPDF: "-x^2"}, sampler.Settings{}, Options{}).NewTile(8)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := errors.Join(tile.Start([]model.Point{model.NewPoint(1)}, 0, 0), tile.Advance(ctx, 1e15)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
