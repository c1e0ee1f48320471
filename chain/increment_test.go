package chain

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/wide"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

var formulas = flag.Int("formulas", 150, "how many formulas the property tests generate")

func newChain(t testing.TB, f model.Formula, settings sampler.Settings, options Options) *Chain {
	t.Helper()
	m, err := f.Compile()
	if err != nil {
		t.Fatal(err)
	}
	s, err := settings.New(m.Dim())
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(m, s, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// randomFormula fills each @ of a random template with a smaller formula in x[1], x[2] and x[3].
func randomFormula(random *rand.Rand, depth int) string {
	templates := []string{"x[1]", "x[2]", "x[3]", "(x[1] - x[2])", "(x[2] - 0.1)", "dot_self(x)", "sum(x)", "2.5"}
	if depth > 0 {
		templates = []string{
			"(@ + @)", "(@ - @)", "(@ - 0.3 * @)", "(@ * @)", "(@ / (1 + @^2))", "(@^2)", "(@^3)", "abs(@)", "sqrt(2 + @^2)",
			"((1 + @^2)^0.3)", "(abs(@)^1.5)", "log(1 + @^2)", "log1p(abs(@))", "exp(-abs(@))", "exp(x[3])", "expm1(-@^2)",
			"log_sum_exp(@, @)", "log1p_exp(@)", "inv_logit(@)", "log(exp(@) + 3 * exp(@))", "log(cosh(@))", "log(inv_logit(@))",
			"fmax(@, @)", "(1 - 1 / (1 + exp(@)))", "log(1 - tanh(@))", "(@^3 >= @^3)",
			"log(exp(@) + (@ > 0) * exp(@))", "log((x[1] > x[2]) * exp(@) + (x[1] <= x[2]) * exp(@))", "log_sum_exp(@, -1e20 * @^2)", "(@ > 0 ? @ : @)", "atan(@)", "tanh(@)", "sin(x[1])", "cos(x[2] / 3)",
			"log_sum_exp(x * @)", "sum(log(1 + square(x - @)))", "([[1, 2, 0.1], [0, -1, 3]] * x)[2]",
		}
	}
	text := templates[random.IntN(len(templates))]
	for strings.Contains(text, "@") {
		text = strings.Replace(text, "@", randomFormula(random, random.IntN(depth)), 1)
	}
	return text
}

// randomPoint is generic, or lies where two coordinates nearly tie or one is small.
func randomPoint(random *rand.Rand) model.Point {
	radius := []float64{0.5, 3, 1e3, 1e8, 1e14, 1e30, 1e100}[random.IntN(7)]
	x := []float64{radius * random.NormFloat64(), radius * random.NormFloat64(), radius * random.NormFloat64()}
	switch random.IntN(4) {
	case 0:
		x[1] = x[0]
	case 1:
		x[random.IntN(3)] = 0
	}
	return model.NewPoint(x...).Plus([]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()})
}

// exactIncrement subtracts two log densities in math/big.
func exactIncrement(m *model.Model, from model.Point, step []float64) wide.Number {
	logDensity, position := m.Graph()
	end := position.Graph().Input("end", m.Dim())
	return graph.NewTape(graph.Substitute(position, end)(logDensity).Sub(logDensity)).Evaluate(func(n *graph.Node) []wide.Number {
		if n == end {
			return from.Plus(step).Wide()
		}
		return from.Wide()
	}, graph.BelowFloat64)[0][0]
}

func TestIncrementsAgainstExactArithmetic(t *testing.T) {
	used := map[Arithmetic]int{}
	for seed := range *formulas {
		random := rand.New(rand.NewPCG(7, uint64(seed)))
		text := randomFormula(random, 3) + " + " + randomFormula(random, 2) + " + 0 * x[1]"
		c := newChain(t, model.Formula{LogPDF: text, Dim: 3}, sampler.Settings{}, Options{})
		probe := c.NewProbe(8)
		for range 4 {
			at := randomPoint(random)
			arithmetic, err := probe.Place(at)
			if errors.Is(err, ErrOutOfRange) {
				continue
			} else if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			used[arithmetic]++
			for i := range probe.Noise {
				probe.Noise[i] = random.NormFloat64() * []float64{1, 1, 1e-3, 10}[i%4]
			}
			probe.propose()
			for lane, got := range probe.Increment[:4] {
				step := column(probe.Noise, 8, lane)
				exact := exactIncrement(c.Model, at, step)
				if want := exact.Float64(); !exact.OutOfRange() && got != want && !(math.Abs(got-want) <= 1e-6*math.Abs(want)+1e-280) {
					t.Errorf("%s\nat %v by %v under %v: got %g, want %g", text, at, step, arithmetic, got, want)
					break
				}
			}
		}
	}
	t.Log(used)
	if total := used[Anchored] + used[Extended] + used[Exact]; used[Exact] > total/10 || used[Extended] == 0 {
		t.Errorf("the kernels should take nearly every case, in both forms: %v", used)
	}
}

// A chain's offset grows between anchors, so increments must also be right away from the anchor.
func TestIncrementsAwayFromTheAnchor(t *testing.T) {
	for seed := range *formulas {
		random := rand.New(rand.NewPCG(8, uint64(seed)))
		text := randomFormula(random, 3) + " + 0 * x[1]"
		c := newChain(t, model.Formula{LogPDF: text, Dim: 3}, sampler.Settings{}, Options{})
		probe := c.NewProbe(8)
		a, chosen := probe.moves.anchors, make([]Arithmetic, 1)
		a.set(0, randomPoint(random))
		for i := range 3 {
			a.offsets[8*i] = math.Round(300*random.NormFloat64()) / 3
			probe.Noise[8*i] = random.NormFloat64()
		}
		a.share()
		if len(a.settle([]int{0}, chosen)) > 0 {
			continue
		}
		probe.moves.run(chosen[0])
		got, want := probe.Increment[0], exactIncrement(c.Model, a.position(0), column(probe.Noise, 8, 0)).Float64()
		if got != want && !(math.Abs(got-want) <= 1e-6*math.Abs(want)+1e-280) {
			t.Errorf("%s\nat %v under %v: got %g, want %g", text, a.position(0), chosen[0], got, want)
		}
	}
}

func TestGradientsAgainstExactDifferences(t *testing.T) {
	for seed := range *formulas {
		random := rand.New(rand.NewPCG(9, uint64(seed)))
		text := randomFormula(random, 3) + " + 0 * x[1]"
		c := newChain(t, model.Formula{LogPDF: text, Dim: 3}, sampler.Settings{Name: "mala"}, Options{})
		at := model.NewPoint(2*random.NormFloat64(), 2*random.NormFloat64(), 2*random.NormFloat64())
		probe := c.NewProbe(8)
		if _, err := probe.Place(at); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		probe.propose()
		for i := range 3 {
			step := make([]float64, 3)
			step[i] = 0x1p-80
			got, want := 2*probe.Pull[8*i], exactIncrement(c.Model, at, step).Float64()/step[i]
			if !(math.Abs(got-want) <= 1e-8*math.Abs(want)+1e-12) {
				t.Errorf("%s\nat %v: slope %d is %g, want %g", text, at, i+1, got, want)
			}
		}
	}
}

func TestTheArithmeticThatAPointNeeds(t *testing.T) {
	for _, test := range []struct {
		formula, at string
		want        Arithmetic
	}{
		{"-x^2 - y^2", "600,800", Plain},
		{"-x^2 - y^2", "6e7,8e7", Anchored},
		{"-abs(x - 1e14) - y^2", "1e14,0", Anchored},            // log π is small, but float64 cannot hold a step
		{"log(1 + x^8 * y^2) - x^2", "1e100,1e100", Extended},   // a term overflows
		{"-(1 + x^2) * exp(-2 * y)", "1,-5000", Extended},       // and so does a log scale
		{"-x^2 + 2 * x * y - y^2 - abs(x)", "1e30,1e30", Exact}, // the increments cancel too
	} {
		t.Run(fmt.Sprint(test.formula, " at ", test.at), func(t *testing.T) {
			at, err := model.ParsePoint(test.at)
			if err != nil {
				t.Fatal(err)
			}
			tile := newChain(t, model.Formula{LogPDF: test.formula}, sampler.Settings{}, Options{}).NewTile(8)
			if err := tile.Start([]model.Point{at}, 0, 0); err != nil || tile.Arithmetic(0) != test.want {
				t.Errorf("got %v (%v), want %v", tile.Arithmetic(0), err, test.want)
			}
		})
	}
}
