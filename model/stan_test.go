package model

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/vm"
)

func compileStan(t *testing.T, s Stan) *Model {
	t.Helper()
	m, err := s.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func mustRefuse(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %.300v, want %q", err, want)
	}
}

func TestIncludes(t *testing.T) {
	folder, elsewhere := t.TempDir(), t.TempDir()
	if err := os.Mkdir(filepath.Join(folder, "parts"), 0o700); err != nil {
		t.Fatal(err)
	}
	write := func(name, text string) string { return writeFile(t, filepath.Join(folder, name), text) }
	write("parts/outer.stan", "\ufeff#include inner.stan // beside it\r\n#include <shared.stan>\r\n")
	write("parts/inner.stan", "real twice(real x) { return 2 * x; }")
	writeFile(t, filepath.Join(elsewhere, "shared.stan"), "real thrice(real x) {\n  return 3 * y;\n}")
	program := func(call string) Stan {
		text := "functions {\n  #include \"parts/outer.stan\"\n}\nparameters { real x; } model { target += " + call + "; }"
		return Stan{Path: write("main.stan", text), IncludePaths: []string{elsewhere}}
	}
	if got, _ := compileStan(t, program("twice(x)")).LogDensity(NewPoint(4)); got != 8 {
		t.Errorf("got %v, want 8", got)
	}
	_, err := program("thrice(x)").Compile()
	mustRefuse(t, err, `shared.stan, line 2, column 14: "y" has no value`)

	for want, s := range map[string]Stan{
		"includes itself":           {Path: write("loop.stan", "#include loop.stan")},
		"no such file beside":       {Path: write("lost.stan", "#include absent.stan")},
		"was not read from a file":  {Source: "#include loop.stan"},
		"limit of 1000000 bytes or": {Path: write("wide.stan", strings.Repeat("#include parts/inner.stan\n", 2000))},
		"longer than the limit":     {Path: write("long.stan", strings.Repeat(" ", 2_000_000))},
		"absent.stan":               {Path: filepath.Join(folder, "absent.stan")},
	} {
		_, err := s.Compile()
		mustRefuse(t, err, want)
	}
}

const everyScale = `parameters {
  real mu; real<lower=0> tau; real<lower=mu, upper=10> p; real<upper=2> u; real<offset=mu, multiplier=tau> z;
  matrix<lower=1>[2, 2] m; simplex[3] theta; ordered[2] c; corr_matrix[3] R; cov_matrix[2] S; unit_vector[2] w;
}`

func TestNamedPointsAreOnTheModelsOwnScale(t *testing.T) {
	m := compileStan(t, Stan{Source: everyScale})
	wanted := map[string][]float64{
		"mu": {3}, "tau": {1e-30}, "p": {4}, "u": {-1}, "z": {3}, "m": {2, 3, 4, 5}, "theta": {1e-9, 0.25, 0.749999999}, "c": {-40, 700},
		"R": {1, 0.5, -0.2, 0.5, 1, 0, -0.2, 0, 1}, "S": {400, -1, -1, 0.01}, "w": {-0.6, 0.8},
	}
	var fields []string
	for name, values := range wanted {
		fields = append(fields, name+" = "+strings.ReplaceAll(fmt.Sprint(values), " ", ", "))
	}
	p, err := m.ParsePoint(strings.Join(fields, ", "))
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range m.variables {
		if got := vm.NewEvaluator(v.Values).Evaluate(p.Float64s(), 0)[0]; !slices.EqualFunc(got, wanted[v.Name], func(a, b float64) bool {
			return near(a, b, 1e-9) || b == 0 && math.Abs(a) < 1e-12
		}) {
			t.Errorf("%s is %v, want %v", v.Name, got, wanted[v.Name])
		}
	}

	// Stan lists a matrix column by column, and what is not named is 0.
	p, err = m.ParsePoint("m[1,2]=11,log(tau)=-2")
	want := make([]float64, m.Dim())
	want[1], want[7] = -2, math.Log(10)
	if err != nil || !floats.EqualApprox(p.Float64s(), want, 1e-15) || m.parameters[7] != "log(m[1,2]-1)" {
		t.Errorf("got %v, %v, for %v", p, err, m.parameters)
	}
	for text, want := range map[string]string{
		"tau=0": "strictly between 0 and +Inf", "mu=5,p=4": "between 5 and 10", "tauu=1": `did you mean "tau"`, "c=1,2": "has no name",
		"c=[1,2,3]": "has 2 elements, not 3", "mu=1,mu=2": "given twice", "tau=1,log(tau)=0": "given twice", "mu=one": "not a number",
		"theta=0.5": "constraints of its type", "c=[2,1]": "constraints of its type", "mu=1e301": "limit for a coordinate",
	} {
		_, err := m.ParsePoint(text)
		mustRefuse(t, err, want)
	}
}

func TestNamedPointsOfFormulas(t *testing.T) {
	p, err := compile(t, Formula{LogPDF: "sum(x) + v + y", Dim: 2}).ParsePoint("x=[1,2],y=0.1")
	if exact, _ := ParsePoint("0,1,2,0.1"); err != nil || !p.Equal(exact) {
		t.Errorf("got %v, %v", p, err)
	}
}

// A large model is evaluated in float64, unless that cancels or overflows.
func TestLargeModelsFallBackOnExactArithmetic(t *testing.T) {
	m := compileStan(t, Stan{Source: `parameters { real a; real b; }
		model { for (n in 1:600) target += exp(b) * n - exp(b) * n * inv_logit(a) - square(a - 1e9 - n * 1e-8); }`})
	if m.inFloat64() == nil {
		t.Fatal("the model is too small for this test")
	}
	for _, at := range []Point{NewPoint(1, 2), NewPoint(1e9, 0), NewPoint(800, 810), NewPoint(40, 90)} {
		value, gradient := m.LogDensity(at)
		exact := m.withGradient().Evaluate(at.Input, graph.BelowFloat64)
		if want := rounded(exact[1]); !near(value, exact[0][0].Float64(), 1e-10) || floats.Distance(gradient, want, 1) > 1e-10*floats.Norm(want, 1) {
			t.Errorf("at %v: got %v and %v, want %v and %v", at, value, gradient, exact[0][0].Float64(), want)
		}
	}
}

func TestOversizedProgramsAreRefused(t *testing.T) {
	const start = "parameters { real x; } model { "
	for want, source := range map[string]string{
		"nesting is deeper":         start + strings.Repeat("{", 100_000),
		"deeper than the limit":     start + strings.Repeat("if (x) ", 100_000),
		"the nesting is":            start + "target += " + strings.Repeat("-(", 100_000),
		"is deeper than":            start + strings.Repeat("tuple(", 100_000),
		"nested deeper":             "functions { real f(real x) { return f(x); } }" + start + "target += f(x); }",
		"more numbers than":         start + "matrix[100000, 100000] m; }",
		"computes more numbers":     start + "for (i in 1:2000000000) target += x; }",
		"numbers than the limit":    start + "while (1) {} }",
		"past the limit of 100000":  "parameters { vector[200000] x; }",
		"this computes more number": start + "target += log_determinant(rep_matrix(x, 1000, 1000)); }",
	} {
		_, err := Stan{Source: source}.Compile()
		mustRefuse(t, err, want)
	}
}

// FuzzStan holds the interpreter, as well as the parser, to failing only with a message.
func FuzzStan(f *testing.F) {
	for _, pattern := range []string{"../catalog/programs/*.stan", "../internal/syntax/testdata/*.stan"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				f.Fatal(err)
			}
			f.Add(string(text))
		}
	}
	f.Add(everyScale)
	f.Fuzz(func(t *testing.T, source string) {
		m, err := Stan{Source: source + " "}.Compile()
		if err != nil {
			if !errors.Is(err, fault.ErrInput) || err.Error() == "" {
				t.Fatalf("%q: %v", source, err)
			}
			return
		}
		if m.FromStan() && m.Size() < 300 {
			if _, gradient := m.LogDensity(NewPoint(slices.Repeat([]float64{0.5}, m.Dim())...)); len(gradient) != m.Dim() {
				t.Fatalf("%q: the gradient has %d elements", source, len(gradient))
			}
		}
	})
}

func TestFaultsThatNoParameterCanCureAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"parameters { real x; }\nmodel { vector[2] v; v[1] = 1;\n target += -dot_self(x * v); }":      "line 3, column 24: this uses a NaN",
		"transformed data { real a = log(-1); } parameters { real x; } model { target += -a * x^2; }": "this uses a NaN",
		"parameters { real x; } model { 5 ~ binomial(3, 0.5); }":                                      "adds -Inf to the log density",
		"parameters { real x; } generated quantities { real x_nxt = normal_rng(x / 2, 1); }":          "must declare x_next; they declare x_nxt",
	} {
		_, err := Stan{Source: source}.Compile()
		mustRefuse(t, err, want)
	}
	// A cell that is never assigned does no harm unless it is used.
	compileStan(t, Stan{Source: "parameters { real x; } model { vector[2] v; v[1] = 1; target += -(x * v)[1]^2 + fmin(v[2], -x^2); }"})

	m := compileStan(t, Stan{Source: "parameters { real<lower=0, upper=1> p; }\nmodel { 5 ~ binomial(3, p); }"})
	if got := m.Culprit(NewPoint(0)); !strings.Contains(got, `"binomial" at line 2`) {
		t.Errorf("got %q", got)
	}
}
