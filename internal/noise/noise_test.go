package noise

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/internal/kernel"
)

const lanes = 256

func seeded(law Law) *Streams {
	s := law.NewStreams(kernel.Available()[0], lanes)
	for lane := range lanes {
		s.Seed(lane, Key(1).Derive(uint64(lane)))
	}
	return s
}

// checkLaw counts draws between the edges, and allows each count 4.5 standard errors.
func checkLaw(t *testing.T, rounds int, draw func() []float64, cdf func(float64) float64, edges ...float64) {
	t.Helper()
	counts, total := make([]float64, len(edges)+1), 0.0
	for range rounds {
		for _, x := range draw() {
			cell, _ := slices.BinarySearch(edges, x)
			counts[cell]++
			total++
		}
	}
	below := 0.0
	for i, count := range counts {
		above := 1.0
		if i < len(edges) {
			above = cdf(edges[i])
		}
		if want := total * (above - below); math.Abs(count-want) > 4.5*math.Sqrt(want) {
			t.Errorf("cell %d of %v: %g draws, want %.1f", i, edges, count, want)
		}
		below = above
	}
}

func TestDrawsFollowTheirLaws(t *testing.T) {
	draws := func(law Law) func() []float64 {
		s := seeded(law)
		return func() []float64 { s.Draw(); return s.Draws }
	}
	checkLaw(t, 40000, draws(Law{Family: Normal, Dim: 3}), distuv.UnitNormal.CDF, -5, -4.5, -4, -3, -2, -1, -0.1, -1e-4, 0, 1e-4, 0.1, 1, 2, 3, 4, 4.5, 5)
	checkLaw(t, 4000, draws(Law{Family: Uniform, Dim: 2}), distuv.Uniform{Min: -1, Max: 1}.CDF, -1, -0.999, -0.5, 0, 0.3, 0.999, 1)
	for _, df := range []float64{0.5, 3, 40} {
		checkLaw(t, 8000, draws(Law{Family: StudentT, Dim: 1, DF: df}), distuv.StudentsT{Sigma: 1, Nu: df}.CDF, -1e3, -30, -4, -2, -1, 0, 0.5, 2, 4, 30, 1e3)
	}
	s, sum := seeded(Law{Family: Normal, Dim: 1}), kernel.NewRows(lanes)
	exponential := s.AddExponential(sum, kernel.Constant(0))
	checkLaw(t, 20000, func() []float64 { exponential.Run(); return sum }, distuv.Exponential{Rate: 1}.CDF, 0, 1e-4, 0.1, 1, 3, 8, 12)
}

func TestNormalPairsAreIndependent(t *testing.T) {
	s := seeded(Law{Family: Normal, Dim: 2})
	var x, y []float64
	for range 2000 {
		s.Draw()
		x, y = append(x, s.Draws[:lanes]...), append(y, s.Draws[lanes:]...)
	}
	for range 2 { // the draws, then their squares
		for name, r := range map[string]float64{
			"pair": stat.Correlation(x, y, nil), "lanes": stat.Correlation(x[1:], x[:len(x)-1], nil), "steps": stat.Correlation(x[lanes:], x[:len(x)-lanes], nil),
		} {
			if math.Abs(r) > 4.5/math.Sqrt(float64(len(x))) {
				t.Errorf("correlation across %s: %g", name, r)
			}
		}
		floats.Mul(x, x)
		floats.Mul(y, y)
	}
}

// No simulation reaches a probability of 2⁻³², so this sets the generators to
// the states that give it. There half the squared radius is 32·log 2 plus an exponential.
func TestNormalTailsPastThirtyTwoBits(t *testing.T) {
	s, random := seeded(Law{Family: Normal, Dim: 2}), Key(2).Rand()
	excess := make([]float64, lanes)
	checkLaw(t, 4000, func() []float64 {
		for lane := range lanes {
			first, output := math.Float64bits(s.state[0][lane]), uint64(random.Uint32())
			s.state[3][lane] = math.Float64frombits(bits.RotateLeft64(output-first, -23) - first)
		}
		s.Draw()
		for lane := range excess {
			radius := math.Hypot(s.Draws[lane], s.Draws[lanes+lane])
			excess[lane] = radius*radius/2 - 32*math.Ln2
		}
		return excess
	}, distuv.Exponential{Rate: 1}.CDF, 1e-3, 0.1, 1, 2, 4, 7, 10)
}

// The draws are Box and Muller's transform of xoshiro256++, whose first output from (1, 2, 3, 4) is 41943041.
func TestNormalsMatchTheirDefinition(t *testing.T) {
	s := seeded(Law{Family: Normal, Dim: 2})
	for word := range 4 {
		s.state[word][0] = math.Float64frombits(uint64(word + 1))
	}
	for round := range 200 {
		var state [4][]uint64
		for word, row := range s.state {
			for _, x := range row {
				state[word] = append(state[word], math.Float64bits(x))
			}
		}
		s.Draw()
		for lane := range lanes {
			output := bits.RotateLeft64(state[0][lane]+state[3][lane], 23) + state[0][lane]
			if want := []uint64{41943041, 58720359, 3588806011781223}; lane == 0 && round < 3 && output != want[round] {
				t.Fatalf("output %d is %d, want %d", round, output, want[round])
			}
			u := (float64(output>>32) + float64((state[2][lane]^state[0][lane])>>12|1)*0x1p-52) * 0x1p-32
			angle := math.Pi * (float64(uint32(output))*0x1p-32 - 0.5 + float64(output&1))
			radius := math.Sqrt(-2 * math.Log(u))
			if miss := math.Hypot(s.Draws[lane]-radius*math.Cos(angle), s.Draws[lanes+lane]-radius*math.Sin(angle)); !(miss < 1e-8) {
				t.Fatalf("a draw is off by %g", miss)
			}
		}
	}
}

// A design estimates E[Z·1(Z·u < 0)] and E[Z₁²], whose values are known.
func TestDesignsIntegrate(t *testing.T) {
	direction := []float64{0.48, -0.6, 0.64}
	for _, test := range []struct {
		law            Law
		speed, squared float64
	}{
		{Law{Family: Normal, Dim: 3}, 1 / math.Sqrt(2*math.Pi), 1},
		{Law{Family: StudentT, Dim: 3, DF: 5}, 4 * math.Sqrt(5) / (6 * math.Pi), 5.0 / 3},
		{Law{Family: Uniform, Dim: 3}, math.NaN(), 1.0 / 3},
	} {
		design := test.law.NewDesign(8192, Key(3).Rand())
		n := design.Size()
		draws, weights := make([]float64, 3*n), make([]float64, n)
		design.Fill(direction, 0, draws, weights)
		var speed, squared float64
		for i, weight := range weights {
			speed -= weight * min(0, floats.Dot(direction, []float64{draws[i], draws[n+i], draws[2*n+i]}))
			squared += weight * draws[i] * draws[i]
		}
		if math.Abs(floats.Sum(weights)-1) > 1e-6 || math.Abs(speed-test.speed) > 1e-6 || math.Abs(squared/test.squared-1) > 0.02 {
			t.Errorf("%+v: weight %g, speed %g, second moment %g", test, floats.Sum(weights), speed, squared)
		}
	}
}
