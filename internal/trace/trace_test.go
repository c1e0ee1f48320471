package trace

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// Few places and many entries give cycles of sites, ragged sums and mixed sources.
func TestBatchingKeepsEveryValue(t *testing.T) {
	sine := scalar.Find("sin", 1)
	for seed := range uint64(300) {
		random, tape := rand.New(rand.NewPCG(seed, 0)), New()
		var reals []Real
		var values, inputs []float64
		add := func(r Real, x float64) { reals, values = append(reals, r), append(values, x) }
		for range 6 {
			inputs = append(inputs, random.NormFloat64())
			add(tape.Input("x"), inputs[len(inputs)-1])
			x := random.NormFloat64()
			add(Number(x), x)
		}
		for range 200 {
			tape.At(Mix(0, random.Uint64N(1+seed%9)))
			pool := []int{12, len(reals)}[random.IntN(2)]
			i, j, k := random.IntN(pool), random.IntN(pool), len(reals)-1
			switch length := random.IntN(8); random.IntN(6) {
			case 0:
				add(tape.Sub(reals[k], reals[j]), values[k]-values[j])
			case 1:
				add(tape.Mul(reals[i], Number(0.3)), values[i]*0.3)
			case 2:
				add(tape.Apply(sine, reals[i]), math.Sin(values[i]))
			case 3:
				if i %= 12; values[i] <= 0 {
					add(tape.Select(reals[i], reals[k], reals[j]), values[j])
				} else {
					add(tape.Select(reals[i], reals[k], Number(math.Inf(-1))), values[k])
				}
			case 4:
				total := 0.0
				for _, x := range values[i:min(i+length, k)] {
					total += x
				}
				add(tape.Sum(reals[i:min(i+length, k)]), total)
			case 5:
				total := 0.0
				for n := range length {
					total += values[n] * values[k-n]
				}
				others := make([]Real, length)
				for n := range others {
					others[n] = reals[k-n]
				}
				add(tape.Dot(reals[:length], others), total)
			}
		}
		var outputs []Real
		var want []float64
		largest := 0.0
		for i, x := range values {
			if largest = max(largest, math.Abs(x)); i%5 == 0 {
				outputs, want = append(outputs, reals[i]), append(want, x)
			}
		}
		for i, got := range vm.NewEvaluator(tape.Build(graph.New(), outputs)...).Evaluate(inputs, 0)[0] {
			if !(math.Abs(got-want[i]) <= 1e-11*largest) {
				t.Fatalf("seed %d, output %d: got %v, want %v", seed, i, got, want[i])
			}
		}
	}
}

func TestOnlyRecurrencesAreUnrolled(t *testing.T) {
	const steps = 100
	tape, exp := New(), scalar.Find("exp", 1)
	rate, state, terms := tape.Input("x"), Number(1), []Real{}
	for step := range steps {
		tape.At(1)
		state = tape.Mul(state, rate)
		tape.At(2)
		terms = append(terms, tape.Apply(exp, tape.Add(state, Number(float64(step)))))
	}
	counts := map[graph.Op]int{}
	for _, n := range graph.Order(tape.Build(graph.New(), []Real{tape.Sum(terms)})...) {
		counts[n.Op]++
	}
	if counts[graph.Mul] != steps-1 || counts[graph.Exp] > 2 { // the first step starts from a number
		t.Errorf("got %d products and %d exponentials", counts[graph.Mul], counts[graph.Exp])
	}
}

func TestCumulativeSum(t *testing.T) {
	for length := range 20 {
		terms := make([]Real, length)
		for i := range terms {
			terms[i] = Number(float64(int(1) << i))
		}
		for i, sum := range New().CumulativeSum(terms) {
			if sum.Float() != float64(int(2)<<i-1) {
				t.Fatalf("sum %d of %d is %v", i, length, sum.Float())
			}
		}
	}
}

func TestArithmeticOnDataIsDecimal(t *testing.T) {
	tape, third := New(), 1.0/3
	for want, got := range map[float64]Real{
		0.3: tape.Sub(Number(1), Number(0.7)), 29: tape.Mul(Number(0.29), Number(100)), 3: tape.Div(Number(0.3), Number(0.1)),
		0.01: tape.Mul(Number(0.1), Number(0.1)), third: tape.Div(Number(1), Number(3)), 0x1p-70: tape.Div(Number(0x1p-30), Number(0x1p40)),
		math.Inf(1): tape.Div(Number(1), 0), third * third: tape.Mul(Number(third), Number(third)),
	} {
		if got.Float() != want {
			t.Errorf("got %v, want %v", got.Float(), want)
		}
	}
}
