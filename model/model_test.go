package model

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
)

func compile(t *testing.T, f Formula) *Model {
	t.Helper()
	m, err := f.Compile()
	if err != nil {
		t.Fatalf("%+v: %v", f, err)
	}
	return m
}

func near(got, want, tolerance float64) bool {
	return got == want || math.Abs(got-want) <= tolerance*math.Abs(want)
}

func lgamma(x float64) float64 { y, _ := math.Lgamma(x); return y }

// Each formula is in x = (a, b, c).
const a, b, c = 0.3, -1.5, 2.0

var values = map[string]float64{
	"-x[3]^2": -4, "2^-x[3]": 0.25, "x[3]^3^2": 512, "1/2*x[3]": 1, "x[3]-1-1": 0, "x[2]^3": b * b * b, "x[3]^x[1]": math.Pow(c, a),
	"x[1] > 0 ? 1 : x[2] > 0 ? 2 : 3": 1, "!x[1] + (x[2] <= -1.5) + (x[3] != 2)": 1, "x[1] > 1 || x[2] < 0 && x[3] == 2": 1,
	"x[3] /* two */ + 1. + .5e1 // eight": 8, "pi + pi() + e() + sqrt2() + x[1]": 2*math.Pi + math.E + math.Sqrt2 + a,
	"x[2] > 0 ? x[2] : negative_infinity()": math.Inf(-1), "exp(-1e4 * x[3]) > exp(-1e5 * x[3])": 1,

	"fmax(x[1], log(x[2])) + fmax(log(x[2]), x[1]) + fmin(sqrt(x[2]), 1) + fmin(1, sqrt(x[2]))": 2.6,
	"(log(x[2]) >= 0) + (log(x[2]) <= 0) + (log(x[2]) == 0) + 4 * (log(x[2]) != 0)":             4,
	"sum(x .^ (2 * {1, 2, 0.25})) + x[2]^sum({1, 2}) + sum(x[{1, 2} + 1])":                      0.09 + 5.0625 + math.Sqrt2 - 3.375 + 0.5,

	"x' * x": 6.34, "sum(x .* x ./ [1, 2, 4]')": 2.215, "sum(x[2:])": 0.5, "sum(x[:2])": -1.2, "sum(x[{3, 3, 1}])": 4.3,
	"([[1, 2, 3], [4, 5, 6]] * x)[2]": 5.7, "(x * x')[3, 2]": -3, "sum([[1, 2], [3, 4]]'[1]) + x[3]": 6,
	"quad_form([[2, 1], [1, 3]], head(x, 2))": 6.03, "sum(tail(x, 1)) + sum(segment(x, 2, 1))": 0.5, "sum(x .^ {2, 3, 0})": -2.285,
	"dot_product(x, rep_vector(2, 3))": 1.6, "dot_product(x, linspaced_vector(3, 0, 1))": 1.25,
	"dot_self(x)": 6.34, "norm1(x)": 3.8, "norm2(x)": math.Sqrt(6.34), "prod(x)": -0.9, "mean(x)": 0.8 / 3, "max(x) - min(x)": 3.5,
	"variance(x)": (6.34 - 0.64/3) / 2, "sd(x)^2 + size(x) - num_elements(x)": (6.34 - 0.64/3) / 2,
	"squared_distance(x, 2 * x)": 6.34, "distance(x, -x)": 2 * math.Sqrt(6.34),
	"log_sum_exp(x)": math.Log(math.Exp(a) + math.Exp(b) + math.Exp(c)), "log(sum(exp(x)))": math.Log(math.Exp(a) + math.Exp(b) + math.Exp(c)),

	"abs(x[2]) + fabs(x[1])": 1.8, "sqrt(x[3]) * square(x[2])": math.Sqrt2 * 2.25, "cbrt(x[2])": math.Cbrt(b), "pow(x[3], 0.4)": math.Pow(c, 0.4),
	"inv(x[3]) + inv_sqrt(x[3]) + inv_square(x[3])": 0.75 + 1/math.Sqrt2, "hypot(x[2], x[3])": 2.5, "fma(x[1], x[2], x[3])": 1.55,
	"fmax(x[1], x[2]) + fmin(x[1], x[3]) + fdim(x[3], x[1]) + step(x[2]) + step(0)": 3.3,
	"exp2(x[2]) + expm1(x[1])": math.Exp2(b) + math.Expm1(a), "log2(x[1]) + log10(x[3])": math.Log2(a) + math.Log10(c),
	"log1p(x[1]) + 2 * log1m(x[1])": math.Log(1.3 * 0.49), "log1p_exp(x[2])": math.Log1p(math.Exp(b)), "log1m_exp(x[2])": math.Log1p(-math.Exp(b)),
	"log_diff_exp(x[3], x[1])": math.Log(math.Exp(c) - math.Exp(a)), "log_mix(x[1], x[2], x[3])": math.Log(a*math.Exp(b) + (1-a)*math.Exp(c)),
	"lmultiply(x[2], x[3]) + lmultiply(0, 0)": b * math.Ln2, "logit(inv_logit(x[2]))": b, "log_inv_logit(x[2]) - log1m_inv_logit(x[2])": b,
	"sin(x[1]) + 2 * cos(x[2]) + 3 * tan(x[3])":    math.Sin(a) + 2*math.Cos(b) + 3*math.Tan(c),
	"asin(x[1]) + 2 * acos(x[1]) + 3 * atan(x[2])": math.Asin(a) + 2*math.Acos(a) + 3*math.Atan(b),
	"sinh(x[1]) + 2 * cosh(x[3]) + 3 * tanh(x[2])": math.Sinh(a) + 2*math.Cosh(c) + 3*math.Tanh(b),
	"asinh(x[2]) + 2 * acosh(x[3]) + atanh(x[1])":  math.Asinh(b) + 2*math.Acosh(c) + math.Atanh(a),
	"lgamma(x[1])": lgamma(a), "lgamma(x[2])": lgamma(b), "lgamma(50 * x[3])": lgamma(100), "tgamma(x[2]) + tgamma(x[1])": math.Gamma(b) + math.Gamma(a),
	"lbeta(x[1], x[3])": lgamma(a) - lgamma(a+c), "erf(x[2])": math.Erf(b), "erfc(x[1])": math.Erfc(a), "erfc(10 * x[3])": math.Erfc(20),
	"Phi(x[2])": math.Erfc(-b/math.Sqrt2) / 2,
}

func TestValuesOfFormulas(t *testing.T) {
	for text, want := range values {
		if got, _ := compile(t, Formula{LogPDF: text, Dim: 3}).LogDensity(NewPoint(a, b, c)); !near(got, want, 1e-13) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestDensitiesKeepTheirLogarithmFarOut(t *testing.T) {
	for pdf, want := range map[string]float64{
		"(1 + x^2) * exp(-x^2)": -1e200, "exp(-x) / (1 + exp(-x))^2": -1e100, "0.3 * exp(-x^2) + 0.7 * exp(-2 * x)": -2e100,
		"sqrt(exp(-x))": -5e99, "1 - inv_logit(x)": -1e100, "inv_logit(-x)^3": -3e100, "1 / cosh(x)": -1e100, "x / sinh(x)": -1e100,
		"exp(-x) - exp(-2 * x)": -1e100, "(x > 0) * exp(-x)": -1e100, "x > 0 ? exp(-x) : 0": -1e100, "Phi(-x)": -5e199,
		"prod(exp(-x * [1, 2]))": -3e100, "x / expm1(x)": -1e100,
		"1 + erf(-x)": -1e200, "1 - Phi(x)": -5e199, "1 - tanh(x)": -2e100, "1 - 1 / (1 + exp(-x))": -1e100, "2^-x": -1e100 * math.Ln2,
	} {
		if got, _ := compile(t, Formula{PDF: pdf}).LogDensity(NewPoint(1e100)); !near(got, want, 1e-14) {
			t.Errorf("log(%s) = %g, want %g", pdf, got, want)
		}
	}
}

func TestGradientsAtAwkwardPoints(t *testing.T) {
	for text, want := range map[string]float64{
		"x > 1 ? sqrt(x - 1) : 2 * x": 2, "-abs(x)^1.5": 0, "tanh(x)": 1, "inv_logit(x)": 0.25, "log_sum_exp(x, -3 * x)": -1,
		"log(x^2 * exp(-x) + exp(2 * x))": 2, "erf(x)": 2 / math.SqrtPi, "asinh(x)": 1,
	} {
		if _, got := compile(t, Formula{LogPDF: text}).LogDensity(NewPoint(0)); !near(got[0], want, 1e-11) {
			t.Errorf("the slope of %s at 0 is %g, want %g", text, got[0], want)
		}
	}
}

func TestDecimalsAreExact(t *testing.T) {
	at, _ := ParsePoint("1e60, 1e59")
	if got, _ := compile(t, Formula{LogPDF: "(0.1 * x - y) + k * x - 3 * y + 1", Set: map[string]string{"k": "0.3"}}).LogDensity(at); got != 1 {
		t.Errorf("got %g, want 1", got)
	}
}

func TestParametersComeInNaturalOrder(t *testing.T) {
	for want, f := range map[string]Formula{
		"v x x2 x10":      {LogPDF: "x10 + x2 + x + v + pi"},
		"v x[1] x[2] z":   {LogPDF: "z + sum(x) + v", Dim: 2},
		"b2_9 b2_10 b10a": {LogPDF: "b10a + b2_10 + b2_9 + sum(mu)", Set: map[string]string{"mu": "1,2"}},
	} {
		if got := compile(t, f).Parameters(); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestEqualExpressionsAreOneNode(t *testing.T) {
	m := compile(t, Formula{LogPDF: "(x*y + 1) - (1 + y*x) + 2*(3*x)/6"})
	if want := m.position.At(0); m.logDensity != want {
		t.Errorf("%d nodes are left", len(graph.Order(m.logDensity)))
	}
}

func TestBadFormulas(t *testing.T) {
	for want, f := range map[string]Formula{
		"column 10: expected \")\", found the end\n    -(x^2+y^2\n             ^": {LogPDF: "-(x^2+y^2"},

		"line 2, column 3":            {LogPDF: "x +\n  * y"},
		`did you mean "sqrt"`:         {LogPDF: "sqr(x)"},
		`did you mean "log"`:          {LogPDF: "ln(x)"},
		`a product needs "*"`:         {LogPDF: "-2x"},
		`write "^" in place of "**"`:  {LogPDF: "-x**2"},
		`write "-" in place of "−"`:   {LogPDF: "−x"},
		"write abs(x)":                {LogPDF: "-|x|"},
		"sigma is -1, outside (0":     {LogPDF: "normal_lpdf(x | 0, -1)"},
		"has 2 arguments, and takes":  {LogPDF: "exp(x, 1)"},
		"--dim":                       {LogPDF: "-x[1]^2"},
		"needs a vector":              {LogPDF: "-dot_self(x)"},
		"is 4, outside 1 to 3":        {LogPDF: "x[4]", Dim: 3},
		"a constant whole number":     {LogPDF: "x[y]", Dim: 3},
		"too many indices":            {LogPDF: "x[1, 1]", Dim: 3},
		"size 3 with a vector of siz": {LogPDF: "sum(x + [1, 2]')", Dim: 3},
		"cannot multiply":             {LogPDF: "x * x", Dim: 3},
		"a density is one number":     {LogPDF: "-x^2", Dim: 3},
		"the parameters are y":        {LogPDF: "-y^2", Dim: 3},
		"has no parameter":            {LogPDF: "3"},
		"is empty":                    {LogPDF: " "},
		"not both":                    {LogPDF: "x", PDF: "x"},
		`did you mean "delta"`:        {LogPDF: "x^delta", Set: map[string]string{"detla": "1"}},
		`the value of k: column 1`:    {LogPDF: "k * x", Set: map[string]string{"k": "four"}},
		"k is not a finite number":    {LogPDF: "k * x", Set: map[string]string{"k": "1/0"}},
		"limit is 100000":             {LogPDF: strings.Repeat("x+", 60000) + "x"},
		"deeper than the limit":       {LogPDF: strings.Repeat("(", 300) + "x"},
		"nesting is deeper":           {LogPDF: strings.Repeat("-", 300) + "x"},
		"limit of 100000":             {LogPDF: "sum(x)", Dim: 100001},
		"past the limit of 1000":      {LogPDF: "x * 1e999999999"},
		"more numbers than the limit": {LogPDF: "sum(x * x')", Dim: 10000},
	} {
		if _, err := f.Compile(); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60v: got %v, want %q", f, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for text := range values {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Formula{PDF: text, Dim: 3}.Compile()
		if err != nil {
			if !errors.Is(err, fault.ErrInput) || err.Error() == "" {
				t.Fatalf("%q: %v", text, err)
			}
			return
		}
		if m.position.Graph().Size() < 1000 {
			if _, gradient := m.LogDensity(NewPoint(slices.Repeat([]float64{0.5}, m.Dim())...)); len(gradient) != m.Dim() {
				t.Fatalf("%q: the gradient has %d elements", text, len(gradient))
			}
		}
	})
}
