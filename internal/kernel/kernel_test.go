package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fluidlim/fluidlim/internal/wide"
)

var specials = []float64{
	0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(),
	math.SmallestNonzeroFloat64, -math.SmallestNonzeroFloat64, 0x1p-1022, 0x1p-1030, math.MaxFloat64, -math.MaxFloat64,
	709.7, 709.782712893384, 709.79, -708.4, -745.13, -745.14, -746, 1 + 0x1p-52, 1 - 0x1p-53, -1 + 0x1p-53,
	math.Pi, math.Pi / 2, math.Ln2, math.Sqrt2, 0x1p-54, 0x1p53,
}

// sample mixes special values, any bit pattern, and the ranges where reductions change branch.
func sample(random *rand.Rand, n int) []float64 {
	values := slices.Clone(specials)
	for len(values) < n {
		values = append(values, math.Float64frombits(random.Uint64()), random.NormFloat64(), 4*random.Float64()-1,
			1500*random.Float64()-750, random.NormFloat64()*math.Exp2(float64(random.IntN(100)-65)))
	}
	return values[:n]
}

func apply(set *Set, op Op, inputs ...[]float64) []float64 {
	result := make([]float64, len(inputs[0]))
	call := set.Bind(op, len(result), append(inputs, result)...)
	call.Run()
	return result
}

func sameBits(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

func ulps(got float64, want wide.Number) float64 {
	nearest := want.Float64()
	if nearest-nearest != 0 {
		return choose(sameBits(got, nearest), 0, math.Inf(1))
	}
	_, exponent := math.Frexp(max(math.Abs(nearest), 0x1p-1022))
	const p wide.Precision = 128
	return p.Quo(p.Sub(wide.FromFloat(got), want), wide.FromFloat(math.Ldexp(1, exponent-53))).Abs().Float64()
}

func TestWithinTwoUlps(t *testing.T) {
	const p wide.Precision = 96
	for op, exact := range map[Op]func(wide.Number) wide.Number{
		Exp: p.Exp, Expm1: p.Expm1, Log: p.Log, Log1p: p.Log1p, Sqrt: p.Sqrt, Sin: p.Sin, Cos: p.Cos, Atan: p.Atan,
		LogAddExp: func(x wide.Number) wide.Number { return p.LogAddExp(x, wide.Number{}) },
	} {
		t.Run(op.String(), func(t *testing.T) {
			x := sample(rand.New(rand.NewPCG(1, uint64(op))), 16000)
			want := make([]wide.Number, len(x))
			for i := range x {
				if (op == Sin || op == Cos) && !math.IsInf(x[i], 0) {
					x[i] = math.Mod(x[i], 0x1p40)
				}
				want[i] = exact(wide.FromFloat(x[i]))
			}
			for _, set := range Available() {
				worst := 0.0
				for i, got := range apply(set, op, [][]float64{x, Constant(0)}[:signatures[op].inputs]...) {
					miss := ulps(got, want[i])
					if !(miss <= 2) {
						t.Fatalf("%s at %v: got %v, want %v (%.2f ulp)", set.name, x[i], got, want[i].Float64(), miss)
					}
					worst = max(worst, miss)
				}
				t.Logf("%s: at most %.2f ulp", set.name, worst)
			}
		})
	}
}

func TestLogAddExpAtInfinity(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	x := []float64{-inf, inf, -inf, 3, inf, nan, 3, 1e300}
	y := []float64{-inf, inf, 3, -inf, -inf, 3, nan, 1e300}
	want := []float64{-inf, inf, 3, 3, inf, nan, nan, 1e300}
	for _, set := range Available() {
		if got := apply(set, LogAddExp, x, y); !slices.EqualFunc(got, want, sameBits) {
			t.Errorf("%s: got %v, want %v", set.name, got, want)
		}
	}
}

func TestMantissaAndExponentRebuildTheNumber(t *testing.T) {
	x := sample(rand.New(rand.NewPCG(2, 2)), 4000)
	for _, set := range Available() {
		got := apply(set, Ldexp, apply(set, Mantissa, x), apply(set, Exponent, x, Constant(0)))
		if !slices.EqualFunc(got, x, sameBits) {
			t.Errorf("%s changes a number", set.name)
		}
	}
}

func TestSetsGiveTheSameBits(t *testing.T) {
	const lanes = 8 * 1003 // not a multiple of the interleaved loop
	for op := range opCount {
		random := rand.New(rand.NewPCG(3, uint64(op)))
		rows := make([][]float64, signatures[op].inputs+signatures[op].outputs)
		for i := range rows {
			rows[i] = sample(random, lanes)
			// Sorted lanes take the shortcuts, and shuffled ones the full path.
			random.Shuffle(lanes, func(j, k int) { rows[i][j], rows[i][k] = rows[i][k], rows[i][j] })
			slices.Sort(rows[i][:lanes/2])
		}
		if op == Ldexp || op == AlignAdd {
			last := signatures[op].inputs - 1
			rows[0], rows[last] = apply(portable, Mantissa, rows[0]), apply(portable, Round, rows[last])
			rows[last] = apply(portable, Max, rows[last], Constant(-1e9))
		}
		run := func(set *Set) []float64 {
			copies := make([][]float64, len(rows))
			for i := range rows {
				copies[i] = slices.Clone(rows[i])
			}
			call := set.Bind(op, lanes, copies...)
			call.Run()
			return slices.Concat(copies...)
		}
		want := run(portable)
		for _, set := range accelerated() {
			for i, got := range run(set) {
				if !sameBits(got, want[i]) {
					t.Fatalf("%v at %v: %s gives %v, portable %v", op, rows[0][i%lanes], set.name, got, want[i])
				}
			}
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	const lanes = 256
	for _, set := range Available() {
		for _, op := range []Op{MulAdd, Select, Sqrt, Exp, Log, LogAddExp, AddExponential, NormalPair} {
			b.Run(set.name+"/"+op.String(), func(b *testing.B) {
				rows := make([][]float64, signatures[op].inputs+signatures[op].outputs)
				for i := range rows {
					rows[i] = NewRows(lanes)
					for lane := range lanes {
						rows[i][lane] = 1 + math.Sqrt(float64(lane+i))
					}
				}
				call := set.Bind(op, lanes, rows...)
				for b.Loop() {
					call.Run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lanes), "ns/lane")
			})
		}
	}
}
