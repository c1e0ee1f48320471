package stan

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/data"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// inModel puts statements on line 2 of a program with a few parameters.
func inModel(statements string) string {
	return "parameters { real a; vector[2] u; } model {\n" + statements + "\n}"
}

func wantRefusal(t *testing.T, source string, d Data, cause string) {
	t.Helper()
	_, err := compileWith(source, d)
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "line 2,") || !strings.Contains(strings.Split(err.Error(), "\n")[0], cause) {
		t.Errorf("%s\ngives %v\nwant line 2 and %q", source, err, cause)
	}
}

func TestRefusedStatements(t *testing.T) {
	for _, c := range [][2]string{
		{"target += ode_rk45(f, u, 0, {1})[1, 1];", "ode_rk45 is not supported: it solves a differential equation"},
		{"target += solve_newton(f, u)[1];", "iterative solver"},
		{"target += norm(a);", "complex numbers"},
		{"a ~ wiener(1, 1, 0.5, 0);", "wiener_lpdf is not supported"},
		{"a ~ normol(0, 1);", `"normal"`},
		{"target += simplex_unconstrain(u);", "simplex_unconstrain is not supported"},
		{"target += matrix_exp(u * u');", "matrix_exp is supported for data only"},
		{"target += eigenvalues_sym([[1, 2], [0, 1]]);", "cannot be found"},
		{"target += sort_indices_asc(u);", "data only"},
		{"target += floor(a);", "data only"},
		{"complex c;", "complex is not supported"},
		{"target += b;", `"b" has no value`},
		{"real a;", "already declared"},
		{"a = 1;", "cannot assign to"},
		{"for (i in 1:2) i = 1;", "cannot assign to"},
		{"int k = a;", "real to an integer"},
		{"vector[3] v = u;", "a vector of size 2 to a vector of size 3"},
		{"row_vector[2] r = u;", "cannot assign"},
		{"vector[-1] v;", "negative"},
		{"vector[1 + (a > 0)] v;", "a size must be a constant"},
		{"target += u[3];", "3, outside 1 to 2"},
		{"if (a > 0) target += u[0];", "0, outside 1 to 2"},
		{"target += u[1.0];", "must be an integer"},
		{"target += u[1, 1];", "too many indices"},
		{"target += u[1:1 + (a > 0)];", "depends on no parameter"},
		{"target += u * u;", "cannot multiply"},
		{"target += u + u';", "cannot combine"},
		{"target += 1 %/% 0;", "divided by 0"},
		{"target += (a > 0) % 2;", "division of integers"},
		{"target += to_int(a);", "data only"},
		{"target += trunc(a);", "data only"},
		{"target += csr_matrix_times_vector(1, 2, u, {1, 2}, {1, 2}, u);", "not 1 and 2"},
		{"target += head(u);", "takes 2"},
		{"target += inverse(u);", "takes (square)"},
		{"u ~ normal([1, 2, 3], 1);", "not 2 and 3"},
		{"u ~ normal([1, 2, 3], 1) T[0, ];", "not 2 and 3"},
		{"a ~ normal(0);", "takes 3"},
		{"a ~ normal(0, -1);", "is -1, outside"},
		{"a ~ poisson(1);", "must be an integer"},
		{"real s; a ~ normal(0, s);", "never have been assigned"},
		{"3 ~ categorical_logit(u);", "3, outside 1 to 2"},
		{"u ~ multi_normal(u, [[1, 2], [2, 1]]);", "positive definite"},
		{"u ~ multi_normal_cholesky(u, [[1, 2], [0, 1]]);", "lower triangular"},
		{"-1 ~ normal(a, 1) T[0, ];", "outside its truncation"},
		{"1 ~ beta_binomial(3, exp(a), 1) T[1, ];", "beta_binomial_lccdf"},
		{"normal_lpdf(a | 0, 1);", "is not used"},
		{"reject(\"n is \", 3);", "n is 3"},
		{"break;", "belong in a loop"},
		{"return;", "belongs in a function"},
		{"real x = a; while (x > 1) x /= 2;", "while loop"},
		{"int k = 0; while (k < 2) { if (u[k + 1] > 0) break; k += 1; }", "while loop"},
		{"while (1) {}", "limit"},
		{"matrix[100000, 100000] m;", "limit"},
		{"for (i in 1:3000) if (a > i) break;", "nested deeper"},
		{"target += (a, u).3;", "no member 3"},
		{"array[2] tuple(real, real) t; t.1 = {1, 2};", "no member 1"},
		{"array[2] tuple(real, real) t; t[1] = (1, u);", "cannot assign"},
		{"target += {(a, a), a}[1].1;", "mixes"},
		{"target += (a, a);", "tuple"},
	} {
		wantRefusal(t, inModel(c[0]), Data{}, c[1])
	}
}

func TestRefusedPrograms(t *testing.T) {
	const rest = " parameters { real a; }"
	for _, c := range [][2]string{
		{"parameters {\nint k; }", "cannot be an integer"},
		{"parameters {\ntuple(real, int) t; }", "cannot be an integer"},
		{"parameters {\nreal<lower=1, upper=1> a; }", "not below the upper bound"},
		{"parameters {\nreal<multiplier=0> a; }", "must be positive"},
		{"parameters {\nvector<lower=[1, 2, 3]'>[2] a; }", "this bound is"},
		{"parameters {\nsimplex[0] a; }", "cannot be"},
		{"parameters {\ncholesky_factor_cov[2, 3] a; }", "as many rows"},
		{"parameters {\nvector[100001] a; }", "limit"},
		{"data {\ntuple(real, real) t; }" + rest, "tuple in the data block"},
		{"transformed data {\nreal<lower=0> x = -1; }" + rest, "x is -1, below"},
		{"transformed data {\narray[2] tuple(real, real<upper=1>) t = {(3, 0), (0, 2)}; }" + rest, "t[2].2 is 2, above"},
		{"transformed data {\ntarget += 1; }" + rest, "cannot be changed"},
		{"transformed data {\nreal x = lower_bound_jacobian(1, 0); }" + rest, "cannot be changed"},
		{"transformed data {\nreal x = normal_rng(0, 1); }" + rest, "normal_rng"},
		{"functions { real f(real x) {\nreturn f(x); } }" + rest + "model { target += f(a); }", "nested deeper"},
		{"functions { real f(real x) {\nx = 1; return x; } }" + rest + "model { target += f(a); }", "cannot assign"},
		{"functions { int f(real x) {\nreturn x; } }" + rest + "model { target += f(a); }", "returns the type int"},
		{"functions { real f(int x) { return x; } }" + rest + "model {\ntarget += f(a); }", "f is not defined for"},
		{"functions { real f_lpdf(real x) { return x; } }" + rest + "model {\na ~ f() T[0, ]; }", "f_lccdf"},
	} {
		wantRefusal(t, c[0], Data{}, c[1])
	}
}

func TestDataAreChecked(t *testing.T) {
	for _, c := range [][3]string{
		{"real x;", `{}`, "no variable x"},
		{"real sigma;", `{"sigme": 1}`, `"sigme"`},
		{"vector[3] x;", `{"x": [1, 2]}`, "declared with 3 elements, but has 2"},
		{"matrix[2, 1] x;", `{"x": [[1, 2]]}`, "[2 1]"},
		{"int x;", `{"x": 1.5}`, "not an integer"},
		{"int x;", `{"x": 3000000000}`, "32 bits"},
		{"array[2, 2] int<lower=0> x;", `{"x": [[0, 1], [-1, 2]]}`, "x[2,1]"},
		{"int n; vector<upper=n>[2] x;", `{"n": 2, "x": [2, 2.5]}`, "2.5, above its upper bound of 2"},
		{"real<lower=0> x;", `{"x": "NaN"}`, "NaN"},
		{"simplex[2] x;", `{"x": [0.5, 0.6]}`, "simplex"},
		{"array[2] ordered[2] x;", `{"x": [[1, 2], [1, 1]]}`, "x[2,1]"},
		{"positive_ordered[2] x;", `{"x": [-1, 1]}`, "positive"},
		{"unit_vector[2] x;", `{"x": [1, 1]}`, "length 1"},
		{"sum_to_zero_vector[2] x;", `{"x": [1, 1]}`, "summing to 0"},
		{"sum_to_zero_matrix[2, 2] x;", `{"x": [[1, -1], [1, -1]]}`, "each row and column"},
		{"row_stochastic_matrix[2, 2] x;", `{"x": [[1, 1], [0, 0]]}`, "each row"},
		{"column_stochastic_matrix[2, 2] x;", `{"x": [[1, 0], [1, 0]]}`, "each column"},
		{"cov_matrix[2] x;", `{"x": [[1, 0.5], [0.4, 1]]}`, "symmetric"},
		{"cov_matrix[2] x;", `{"x": [[1, 1], [1, 1]]}`, "positive definite"},
		{"corr_matrix[2] x;", `{"x": [[2, 0], [0, 1]]}`, "correlation"},
		{"cholesky_factor_cov[2] x;", `{"x": [[1, 1], [0, 1]]}`, "lower triangular"},
		{"cholesky_factor_corr[2] x;", `{"x": [[1, 0], [1, 1]]}`, "correlation"},
	} {
		wantRefusal(t, "data {\n"+c[0]+"\n} parameters { real a; }", fromJSON(t, c[1]), c[2])
	}
	for _, c := range [][2]string{
		{"vector[0] x; array[0, 3] int y;", `{"y": []}`},
		{"real<lower=0> x; real<upper=0> y;", `{"x": "Inf", "y": "-Inf"}`},
		{"simplex[3] x;", `{"x": [0.333333333, 0.333333333, 0.333333333]}`},
		{"cholesky_factor_corr[2] x; cholesky_factor_cov[2, 1] y;", `{"x": [[1, 0], [0.6, 0.8]], "y": [[1], [-1]]}`},
	} {
		if _, err := compileWith("data { "+c[0]+" } parameters { real a; }", fromJSON(t, c[1])); err != nil {
			t.Error(err)
		}
	}
}

func fromJSON(t *testing.T, text string) Data {
	file, err := data.Read("data.json", strings.NewReader(text))
	must(t, err)
	return Data{Files: []*data.File{file}}
}

// Each function meets arguments of many shapes, empty ones among them. It may refuse them, but must not crash.
func TestNoShapeCrashesTheLibrary(t *testing.T) {
	shapes := []shape{
		{scalarKind, true, nil}, {scalarKind, false, nil}, {scalarKind, true, []int{0}}, {scalarKind, true, []int{2}}, {scalarKind, false, []int{2, 0}},
		{vectorKind, false, []int{0}}, {vectorKind, false, []int{1}}, {vectorKind, false, []int{2}}, {rowKind, false, []int{0}}, {rowKind, false, []int{2}},
		{vectorKind, false, []int{0, 2}}, {vectorKind, false, []int{2, 0}}, {vectorKind, false, []int{2, 2}}, {matrixKind, false, []int{1, 2, 2}},
		{matrixKind, false, []int{0, 0}}, {matrixKind, false, []int{0, 2}}, {matrixKind, false, []int{2, 0}}, {matrixKind, false, []int{2, 2}}, {matrixKind, false, []int{1, 2}},
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, name := range slices.Sorted(maps.Keys(library)) {
		for _, f := range library[name] {
			for range min(10<<(2*len(f.fits)), *shapeTrials) {
				in := newInterpreter(0)
				in.block, in.guards = map[bool]syntax.Block{false: syntax.Model, true: syntax.GeneratedQuantities}[strings.HasSuffix(name, drawSuffix)], 1
				var args []value
				for len(args) < len(f.fits) {
					known := random.IntN(2) == 0
					v := in.generate(shapes[random.IntN(len(shapes))], func(int) cell { return number(random.IntN(4) - 1) })
					for i := 0; !known && !v.integer && i < len(v.cells); i++ {
						v.cells[i] = in.Input(PositionInput)
					}
					if f.fits[len(args)](v) {
						args = append(args, v)
					}
				}
				if crash := crashOf(in, f, args); crash != nil {
					t.Errorf("%s(%s): %v", name, describe(args), crash)
					break
				}
			}
		}
	}
}

var shapeTrials = flag.Int("shapes", 100, "how many sets of arguments to try on each function")

func crashOf(in *interpreter, f form, args []value) (crash any) {
	defer func() {
		if recovered := recover(); recovered != nil {
			if _, refusal := recovered.(*syntax.Error); !refusal {
				crash = recovered
			}
		}
	}()
	if v := f.call(in, args); v.kind != tupleKind && (len(v.cells) != count(v.dims) || v.arrayRank() < 0) {
		return fmt.Sprintf("%d cells for the sizes %v", len(v.cells), v.dims)
	}
	return nil
}
