package vm

import (
	"context"
	"errors"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// blackBox is the sine of each element.
func blackBox(n *graph.Node) *graph.Node {
	sine := func(points, results []float64, count int) error {
		for k, x := range points {
			if results[k] = math.Sin(x); len(results) > count {
				results[count+k] = math.Cos(x)
			}
		}
		return nil
	}
	return n.Graph().NewFunction("sine", 1, 1, sine, sine).Call(n)
}

// A counted function is (a, b, c) ↦ (ab, c² − a), and lists the size of each batch.
type counted struct{ batches []int }

func (f *counted) callback(points, results []float64, count int) error {
	f.batches = append(f.batches, count)
	for k := range count {
		a, b, c := points[k], points[count+k], points[2*count+k]
		for row, y := range []float64{a * b, c*c - a, b, a, 0, -1, 0, 2 * c}[:len(results)/count] {
			results[row*count+k] = y
		}
	}
	return nil
}

const callLanes = 16

// runOn evaluates outputs on a tile whose lane k is at point·(1 + k·spread).
func runOn(point []float64, spread float64, outputs ...*graph.Node) [][]float64 {
	input := kernel.NewRows(len(point) * callLanes)
	for i := range input {
		input[i] = point[i/callLanes] * (1 + float64(i%callLanes)*spread)
	}
	rows := graph.Map(outputs, func(n *graph.Node) []float64 { return kernel.NewRows(n.Len * callLanes) })
	Compile(outputs...).Bind(kernel.Available()[0], callLanes, func(*graph.Node) []float64 { return input }, rows...).Run()
	return rows
}

func TestACallAgreesWithItsFormula(t *testing.T) {
	for _, slopes := range []bool{true, false} {
		x, box := graph.New().Input("x", 6), &counted{}
		var withSlopes graph.Callback
		tolerance := 1e-7
		if slopes {
			withSlopes, tolerance = box.callback, 1e-14
		}
		a, b, c := x.Gather([]int{0, 1}), x.Gather([]int{2, 3}), x.Gather([]int{4, 5})
		forms := func(y *graph.Node) []*graph.Node {
			total := y.Mul(x.Graph().Data([]float64{1, 2, 3, 4})).Sum()
			return []*graph.Node{y, graph.Gradient(total, x), graph.Substitute(x, x.Exp())(y), graph.Widen([]*graph.Node{y}, func(*graph.Node) bool { return false })[0]}
		}
		point := []float64{0.3, -1, 0.7, 0.2, -0.4, 0.9}
		got := runOn(point, 0.01, forms(x.Graph().NewFunction("f", 3, 2, box.callback, withSlopes).Call(x))...)
		for k, want := range runOn(point, 0.01, forms(graph.Join(a.Mul(b), c.Square().Sub(a)))...) {
			for i := range want {
				if !(math.Abs(got[k][i]-want[i]) < tolerance) {
					t.Fatalf("slopes %v, form %d[%d]: got %v, want %v", slopes, k, i, got[k][i], want[i])
				}
			}
		}
	}
}

func TestATileTakesOneCallback(t *testing.T) {
	for spread, want := range map[float64]int{0.1: callLanes, 0: 1} {
		x, box := graph.New().Input("x", 3), &counted{}
		y := x.Graph().NewFunction("f", 3, 2, box.callback, box.callback).Call(x)
		runOn([]float64{1, 2, 3}, spread, y, graph.Gradient(y.Sum(), x))
		if len(box.batches) != 1 || box.batches[0] != want {
			t.Errorf("spread %g: batches %v, want one of %d", spread, box.batches, want)
		}
	}
}

func TestACallKnowsTheRoundingOfItsPoint(t *testing.T) {
	// c² − a is small at this point, and the rounding of c and a is not.
	x, box := graph.New().Input("x", 3), &counted{}
	y := x.Graph().NewFunction("f", 3, 2, box.callback, nil).Call(x).At(1)
	if bound, want := runOn([]float64{1e12, 1, 1e6}, 0, graph.RoundingError(y, true))[0][0], 3e12*graph.Epsilon; math.Abs(bound/want-1) > 0.05 {
		t.Errorf("the bound is %g, want %g", bound, want)
	}

	c, _, _ := big.ParseFloat("1000000.00000000001", 10, 200, big.ToNearestEven)
	box.batches = nil
	got := graph.NewTape(y).Evaluate(func(*graph.Node) []wide.Number {
		return []wide.Number{wide.FromFloat(1e12), wide.FromFloat(1), wide.FromBig(c)}
	}, graph.BelowFloat64)[0][0]
	if got.Float64() != 0 || got.Float64Error() < 1e-5 || got.Float64Error() > 1e-4 || len(box.batches) != 1 {
		t.Errorf("got %g ± %g in %d calls; the truth is 2e-5", got.Float64(), got.Float64Error(), len(box.batches))
	}
}

func TestATapeClimbsOnlyForTheArithmeticAroundACall(t *testing.T) {
	g := graph.New()
	x, far := g.Input("x", 1), g.Input("far", 1)
	for name, c := range map[string]struct {
		output *graph.Node
		want   float64
		runs   int
	}{
		"difference": {blackBox(x.Plus(1e-9)).Sub(blackBox(x)), math.Sin(1+1e-9) - math.Sin(1), 2},
		"result":     {blackBox(x).Add(far).Times(2).Sub(far.Times(2)), 2 * math.Sin(1), 3},
		"argument":   {blackBox(x.Add(far).Times(2).Sub(far.Times(2))), math.Sin(2), 3},
	} {
		runs := 0
		got := graph.NewTape(c.output).Evaluate(func(n *graph.Node) []wide.Number {
			if n == far {
				return []wide.Number{wide.FromFloat(1e100)}
			}
			runs++
			return []wide.Number{wide.FromFloat(1)}
		}, graph.BelowFloat64)[0][0]
		if got.Float64() != c.want || got.Accurate(60, -60) || runs != c.runs {
			t.Errorf("%s: got %g ± %g in %d runs, want %g in %d", name, got.Float64(), got.Float64Error(), runs, c.want, c.runs)
		}
	}
}

func TestACallbackSeesOnlyFinitePoints(t *testing.T) {
	x, box := graph.New().Input("x", 3), &counted{}
	got := runOn([]float64{1, 2, 1e308}, 0.1, x.Graph().NewFunction("f", 3, 2, box.callback, nil).Call(x))[0]
	if box.batches[0] != 8 || got[0] != 2 || math.Abs(got[7]-5.78) > 1e-12 || !math.IsNaN(got[8]) {
		t.Errorf("batches %v gave %v", box.batches, got)
	}
}

func TestAFailedCallbackEndsTheWork(t *testing.T) {
	for want, callback := range map[string]graph.Callback{
		"broken":        func(_, _ []float64, _ int) error { return errors.New("broken") },
		"panicked: bad": func(_, _ []float64, _ int) error { panic("bad") },
	} {
		x := graph.New().Input("x", 1)
		y := x.Graph().NewFunction("f", 1, 1, callback, nil).Call(x)
		_, err := graph.Guard(t.Context(), x.Graph(), func(ctx context.Context) (int, error) {
			if got := runOn([]float64{1}, 1, graph.Gradient(y, x))[0][0]; !math.IsNaN(got) {
				t.Errorf("a failed call gave %g", got)
			}
			<-ctx.Done()
			return 0, ctx.Err()
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
