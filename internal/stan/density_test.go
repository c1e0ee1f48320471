package stan

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func mustCompile(t *testing.T, source string) Result {
	t.Helper()
	r, err := compileWith(source, Data{})
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return r
}

// Each program has a density at a = 0.5, with a finite gradient, and none at a = −0.5.
func TestZeroDensity(t *testing.T) {
	for _, blocks := range []string{
		`model { if (a < 0) reject("no"); }`,
		`model { if (a < 0) fatal_error("no"); }`,
		`model { for (i in 1:3) { if (a > 0) break; if (i == 3) reject("no"); } }`,
		`model { if (a < 0) target += negative_infinity(); }`,
		`model { target += log(a); }`,
		`model { 1 ~ normal(0, a); }`,
		`model { 1 ~ bernoulli(1 - a); }`,
		`model { a ~ exponential(1); }`,
		`model { a ~ uniform(0, 1); }`,
		`model { a ~ normal(0, 1) T[0, ]; }`,
		`model { 0 ~ normal(0, 1) T[, a]; }`,
		`model { target += log_mix(0.5, normal_lpdf(0 | 0, a), 0); }`,
		`model { target += log_sum_exp(0, normal_lpdf(0 | 0, a)); }`,
		`model { target += log_mix([a, 1 - a], [0, 0]); }`,
		`model { target += log_mix([a, 0.5], [0, 1]); }`,
		`model { [0, 0] ~ multi_normal([0, 0], [[1, 1 - a], [1 - a, 1]]); }`,
		`model { 1 ~ categorical([1 - a, a]'); }`,
		`model { 2 ~ ordered_logistic(0, [0, a, 1]'); }`,
		`model { target += gp_exp_quad_cov({1.0}, a, 1); }`,
		`model { target += lower_upper_bound_constrain(1, 0, a); }`,
		`model { [[1]] ~ gaussian_dlm_obs([[1]], [[1]], [[5]], [[a]], [0]', [[0]]); }`,
		`model { vector[2] v = [1, 2]'; v[a > 0] = 3; }`,
		`model { target += {1, 2}[a > 0] > 0; }`,
		`transformed parameters { real<lower=0> b = a; }`,
		`transformed parameters { real<lower=0> b = sqrt(a); }`,
		`transformed parameters { real<upper=a> b = 0; }`,
		`transformed parameters { simplex[2] b = [a, 1 - a]'; }`,
		`transformed parameters { ordered[2] b = [0, a]'; }`,
		`transformed parameters { cov_matrix[1] b = [[a]]; }`,
		`transformed parameters { array[1] tuple(real, real<lower=0>) b = {(-1, a)}; }`,
	} {
		got := inFloat64(mustCompile(t, "parameters { real a; }"+blocks), []float64{0.5}, []float64{-0.5})
		if total := floats.Sum(got[0]); total-total != 0 || !isZeroDensity(got[1][0]) {
			t.Errorf("%s gives %v", blocks, got)
		}
	}
	for _, declaration := range []string{"real<lower=0, upper=a> b;", "real<multiplier=a> b;"} {
		got := inFloat64(mustCompile(t, "parameters { real a; "+declaration+" }"), []float64{0.5, 0}, []float64{-0.5, 0})
		if isZeroDensity(got[0][0]) || !isZeroDensity(got[1][0]) {
			t.Errorf("%s gives %v", declaration, got)
		}
	}
}

func TestImpossibleTermsLeaveTheGradient(t *testing.T) {
	want := inFloat64(mustCompile(t, inModel("target += a;")), points(3)...)
	for _, statements := range []string{
		"target += log_sum_exp(append_row(log([0, 0]') + u, [a, negative_infinity() - a]'));",
		"target += log_sum_exp(log_sum_exp(log(0) + u[1], u[2] + log(0)), a);",
		"real lp = negative_infinity(); lp = log_sum_exp(lp, a); target += lp;",
		"target += log_mix([0, 0, 1, 0], [u[1], u[2], a, a]);",
		"target += log_mix(0, u[1], a);",
		"target += log_mix(inv_logit(a), a, negative_infinity()) - log_inv_logit(a);",
		"target += log_diff_exp(a, negative_infinity());",
		"target += fmax(a, negative_infinity()) + max([0, negative_infinity() + a]);",
		"target += a * (a > negative_infinity()) * (a <= positive_infinity()) * (a != negative_infinity());",
	} {
		if got := inFloat64(mustCompile(t, inModel(statements)), points(3)...); !floats.EqualFunc(slices.Concat(got...), slices.Concat(want...), agree) {
			t.Errorf("%s gives %v, want %v", statements, got, want)
		}
	}
}

// The last few are where CmdStan gives no reference: it rounds, or overwrites a member that it has yet to read.
func TestOlderSyntax(t *testing.T) {
	const functions = `functions {
		real old_log(real y, real[] x, int[,] n) { return y * x[n[1, 1]]; }
		real old_cdf_log(real y, real[] x, int[,] n) { return y * x[1]; }
		real old_ccdf_log(real y, real[] x, int[,] n) { return y * x[2]; }
	}`
	for _, c := range [][2]string{
		{"real x[2]; x[1] <- a; x[2] <- -a * a; target += x;", "target += a - a^2;"},
		{"vector[2] x[3, 1]; x[3, 1] <- u; target += x[3, 1, 2] + dims(x)[1];", "target += u[2] + 3;"},
		{"# a comment; target += 1;\n target += a; # another", "target += a;"},
		{"increment_log_prob(u); increment_log_prob(get_lp());", "target += 2 * sum(u);"},
		{"target += if_else(a > 0, u[1], u[2]) + if_else(1, 1, 2) / 2;", "target += (a > 0 ? u[1] : u[2]) + 0.5;"},
		{"target += normal_log(u, a, 2) + poisson_log(2, exp(a)) + poisson_log_log(1, a);", "u ~ normal(a, 2); 2 ~ poisson(exp(a)); 1 ~ poisson_log(a);"},
		{"target += normal_cdf_log(a, 0, 1) + 2 * normal_ccdf_log(a, 0, 1) + normal_cdf(a, 0, 1);", "target += log(Phi(a)) + 2 * log(Phi(-a)) + Phi(a);"},
		{"target += multi_normal_log(u, u, [[1, 0], [0, 1]]);", "target += -log(2 * pi());"},
		{"target += multiply_log(a, 2) + binomial_coefficient_log(5, 2) + fabs(a);", "target += a * log(2) + log(10) + abs(a);"},
		{"target += cov_exp_quad({0.0, 1.0}, 2, exp(a));", "target += 8 + 8 * exp(-exp(-2 * a) / 2);"},
		{"a ~ old({1, 2}, {{2}}) T[-5, ]; target += old_lpdf(a | {3}, {{1}});", "target += 5 * a + 10;"},
		{"real array = a; real offset = 2; real lower = 3; real jacobian = 0; jacobian += 1; target += array * offset * lower + jacobian;", "target += 6 * a + 1;"},
		{"tuple(real, real) t = (a, 1); t = (t.2, t.1); target += t.1 + 2 * t.2;", "target += 1 + 2 * a;"},
		{"target += a<-1;", "target += a < -1;"},
		{"target += 1 - 0.7 == 0.3;", "target += 1;"},
	} {
		old, modern := inFloat64(mustCompile(t, functions+inModel(c[0])), points(3)...), inFloat64(mustCompile(t, inModel(c[1])), points(3)...)
		if !floats.EqualFunc(slices.Concat(old...), slices.Concat(modern...), agree) {
			t.Errorf("%s gives %v, want %v", c[0], old, modern)
		}
	}
}

// The values are limits, whose error is about e⁻⁸⁰⁰. There the constrained values overflow, or round to their bounds.
func TestTransformsFarOut(t *testing.T) {
	const r = 800.0
	ln2, root2 := math.Ln2, math.Sqrt2
	for _, c := range []struct {
		declaration, model string
		at, want           []float64 // the log density, and its gradient
	}{
		{"real<lower=0> x;", "target += log(x);", []float64{-r}, []float64{-2 * r, 2}},
		{"real<lower=0> x;", "target += log1p(x);", []float64{r}, []float64{2 * r, 2}},
		{"real<lower=3> x;", "target += log(x - 3);", []float64{-r}, []float64{-2 * r, 2}},
		{"real<upper=3> x;", "target += log(3 - x);", []float64{-r}, []float64{-2 * r, 2}},
		{"real<lower=0, upper=1> x;", "x ~ beta(2, 2);", []float64{r}, []float64{math.Log(6) - 2*r, -2}},
		{"real<lower=0, upper=1> x;", "0 ~ bernoulli(x);", []float64{r}, []float64{-2 * r, -2}},
		{"real<lower=-1, upper=1> x;", "target += log1p(x);", []float64{-r}, []float64{2*ln2 - 2*r, 2}},
		{"real<lower=-1, upper=1> x;", "target += log1m(x);", []float64{r}, []float64{2*ln2 - 2*r, -2}},
		{"real<lower=0, upper=2> x;", "x ~ uniform(0, 2);", []float64{r}, []float64{-r, -1}},
		{"real<lower=0> s; real<multiplier=s> x;", "", []float64{-r, 1}, []float64{-2 * r, 2, 0}},
		{"real<lower=0> s; real<lower=0, upper=s> x;", "", []float64{-r, r}, []float64{-3 * r, 2, -1}},
		{"ordered[3] x;", "target += log(x[3] - x[2]);", []float64{1, 2, -r}, []float64{2 - 2*r, 0, 1, 2}},
		{"positive_ordered[2] x;", "target += log(x[2]);", []float64{-2 * r, -r}, []float64{-4 * r, 1, 2}},
		{"ordered[2] x;", "2 ~ ordered_logistic(0, x);", []float64{0, -r}, []float64{-2*r - 2*ln2, 0, 2}},
		{"ordered[2] x;", "2 ~ ordered_logistic(0, x);", []float64{1, -r}, []float64{-2*r - 1 - 2*math.Log1p(1/math.E), -math.Tanh(0.5), 2}},
		{"simplex[2] x;", "x ~ dirichlet([2, 2]');", []float64{r}, []float64{math.Log(6) + ln2/2 - 2*root2*r, -2 * root2}},
		{"simplex[2] x;", "2 ~ categorical(x);", []float64{r}, []float64{ln2/2 - 2*root2*r, -2 * root2}},
		{"row_stochastic_matrix[1, 2] x;", "target += log(x[1, 1]);", []float64{-r}, []float64{ln2/2 - 2*root2*r, 2 * root2}},
		{"cholesky_factor_corr[2] x;", "x ~ lkj_corr_cholesky(2);", []float64{r}, []float64{math.Log(0.75) + 4*ln2 - 4*r, -4}},
		{"corr_matrix[2] x;", "x ~ lkj_corr(2);", []float64{-r}, []float64{math.Log(0.75) + 4*ln2 - 4*r, 4}},
		{"cholesky_factor_corr[3] x;", "target += log(x[3, 3]);", []float64{r, r, -r}, []float64{9*ln2 - 9*r, -2, -4, 3}},
		{"cov_matrix[2] x;", "target += log_determinant(x);", []float64{r, 1, -r}, []float64{2*ln2 + r, 5, 0, 4}},
		{"cholesky_factor_cov[2] x;", "target += log_determinant(x);", []float64{r, 1, -2 * r}, []float64{-2 * r, 2, 0, 2}},
	} {
		got := inFloat64(mustCompile(t, "parameters { "+c.declaration+" } model { "+c.model+" }"), c.at)[0]
		if !floats.EqualFunc(got, c.want, agree) {
			t.Errorf("%s %s gives %v, want %v", c.declaration, c.model, got, c.want)
		}
	}
}

func TestCoordinateNames(t *testing.T) {
	r := mustCompile(t, `parameters {
		real mu; real<lower=0> tau; real<upper=2> u; real<lower=mu> v; real<lower=0, upper=1> p; real<offset=mu, multiplier=tau> z;
		ordered[2] c; simplex[3] w; matrix[2, 2] m; array[2] tuple(real, vector<lower=1>[1]) t;
	}`)
	want := []string{
		"mu", "log(tau)", "log(2-u)", "log(v-lower)", "logit(p)", "standardised(z)", "c[1]", "log(c[2]-c[1])", "free(w)[1]", "free(w)[2]",
		"m[1,1]", "m[2,1]", "m[1,2]", "m[2,2]", "t[1].1", "log(t[1].2[1]-1)", "t[2].1", "log(t[2].2[1]-1)",
	}
	if !slices.Equal(r.Coordinates, want) {
		t.Errorf("got %q", r.Coordinates)
	}
	if tuple := r.Parameters[len(r.Parameters)-1]; tuple.Values.Len != 4 || tuple.Subscript(3) != "[2].2[1]" {
		t.Errorf("the tuple has %d cells, and the last is %s", tuple.Values.Len, tuple.Subscript(3))
	}
}
