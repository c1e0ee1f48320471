package scalar

import (
	"math"
	"slices"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
)

// The values and gradients at ordinary and far points are checked with those of the laws, in package law.

func same(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

func built(f *Function, x ...float64) float64 {
	g := graph.New()
	var args []*node
	for _, value := range x {
		args = append(args, g.Number(value))
	}
	return Values(f.Build(g, args))[0]
}

func TestExactValues(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for name, cases := range map[string][][]float64{ // the arguments, then the result
		"pi": {{math.Pi}}, "log2": {{math.Ln2}, {0x1p-1074, -1074}, {8, 3}}, "log10": {{1000, 3}, {1e-5, -5}, {0, -inf}, {-1, nan}},
		"machine_precision": {{0x1p-52}}, "not_a_number": {{nan}}, "positive_infinity": {{inf}},
		"pow": {{-2, 3, -8}, {0, 0, 1}}, "tgamma": {{6, 120}}, "lgamma": {{1, 0}, {0, inf}, {-2, inf}}, "cbrt": {{-27, -3}},
		"round": {{-2.5, -3}}, "trunc": {{-2.7, -2}}, "floor": {{-2.5, -3}}, "ceil": {{-2.5, -2}}, "fmod": {{-7, 3, -1}},
		"to_int": {{-2.7, -2}, {3e9, nan}}, "choose": {{33, 16, 1166803110}, {34, 17, nan}, {2e9, 1e9, nan}, {3, 4, 0}, {-1, 0, nan}},
		"fmax": {{nan, 1, 1}, {1, nan, 1}}, "fmin": {{nan, 1, 1}}, "step": {{0, 1}, {-1, 0}}, "int_step": {{0, 0}, {0.5, 1}},
		"is_nan": {{nan, 1}, {inf, 0}}, "is_inf": {{-inf, 1}, {nan, 0}}, "atan2": {{0, -1, math.Pi}, {0, 0, 0}},
		"rising_factorial": {{3, 4, 360}, {-500, 2e9, 0}, {2, 2e9, inf}, {2, -1, nan}}, "falling_factorial": {{5, 2, 20}, {5, 6, 0}},
		"lchoose": {{7, 0, 0}, {7, 7, 0}, {7, 8, -inf}, {7, 9, nan}}, "lbeta": {{-1, 2, nan}, {0, 2, inf}},
		"log1m_exp": {{0, -inf}, {-inf, 0}, {1, nan}}, "lmultiply": {{0, 0, 0}},
		"log_diff_exp": {{2, -inf, 2}, {2, 2, -inf}, {-inf, -inf, -inf}, {1, 2, nan}},
		"Phi":          {{inf, 1}, {-inf, 0}}, "inv_Phi": {{0, -inf}, {1, inf}, {0.5, 0}, {2, nan}},
		"gamma_p": {{2, 0, 0}, {2, -1, nan}, {2, inf, 1}}, "inc_beta": {{2, 3, 0, 0}, {2, 3, 1, 1}, {2, 3, 1.5, nan}},
		"bessel_first_kind": {{0, 0, 1}, {2, 0, 0}, {2e9, 1e10, nan}}, "bessel_second_kind": {{0, 0, -inf}, {1, -1, nan}},
		"lambert_w0": {{0, 0}, {-1, nan}}, "lambert_wm1": {{1, nan}}, "modified_bessel_first_kind": {{0, 0, 1}, {2, 0, 0}},
		"log_modified_bessel_first_kind": {{0, 0, 0}, {2, 0, -inf}, {-2, 1, nan}},
	} {
		for _, c := range cases {
			x, want := c[:len(c)-1], c[len(c)-1]
			f, got := Find(name, len(x)), 0.0
			if f.OnData != nil {
				got = f.OnData(x)
			} else {
				got = built(f, x...)
			}
			if !same(got, want) {
				t.Errorf("%s%v = %v, want %v", name, x, got, want)
			}
		}
	}
}

func TestBothFormsAgree(t *testing.T) {
	for _, f := range All() {
		if Find(f.Name, f.Arity) != f || f.Group == "" || f.Build == nil && f.OnData == nil {
			t.Errorf("%s is listed twice or is incomplete", f.Name)
		}
		if f.Build == nil || f.OnData == nil {
			continue
		}
		for _, x := range [][]float64{{3, 2}, {7, 5}} {
			x = x[:f.Arity]
			if got, want := built(f, x...), f.OnData(x); !(math.Abs(got-want) <= 1e-13*math.Abs(want)) {
				t.Errorf("%s%v is %v as a graph, and %v on data", f.Name, x, got, want)
			}
		}
	}
}

func TestDataFoldsToData(t *testing.T) {
	g, values := graph.New(), make([]float64, 100)
	for i := range values {
		values[i] = float64(i)
	}
	x := g.Data(values)
	if got := LogGamma(x.Plus(1)); got.Op != graph.Data || got.Values[3] != math.Log(6) {
		t.Errorf("log Γ of data is %v", got.Op)
	}
	if got := Values(LogBeta(x, g.Number(1))); len(got) != 100 || !math.IsInf(got[0], 1) || math.Abs(got[99]+math.Log(99)) > 1e-14 {
		t.Errorf("log B(x, 1) = %v", got)
	}
}

func TestKnownSignsSpareBranches(t *testing.T) {
	g := graph.New()
	positive := g.Input("x", 3).Exp()
	for name, n := range map[string]*node{
		"lgamma":                 LogGamma(positive),
		"counts times a log":     MultiplyLog(g.Data([]float64{0, 1, 2}), positive),
		"a log of positive data": MultiplyLog(g.Input("x", 3), g.Data([]float64{0.1, 0.2, 0.3}).Neg().Plus(1)),
	} {
		order := graph.Order(graph.ToLogSpace(n))
		if slices.ContainsFunc(order, func(n *node) bool { return n.Op == graph.Select }) || len(order) > 80 {
			t.Errorf("%s has a branch, or too many nodes at %d", name, len(order))
		}
	}
}
