package model_test

import (
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/model"
)

func written(t *testing.T, statement string) *model.Written {
	t.Helper()
	m, err := model.Stan{Source: "parameters { real x; }\nmodel {\n" + statement + "\nx ~ normal(0, 1);\n}"}.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return m.AsWritten()
}

// inv_logit rounds to 1 from 37, Phi from 8.3, and exp leaves float64 at 710 and −746.
func TestTheWrittenModelFailsWhereFloat64Does(t *testing.T) {
	for statement, test := range map[string]struct {
		sound, failing float64
		remedy         string
	}{
		"{0, 1} ~ bernoulli(inv_logit(x));":                            {36, 38, "bernoulli_logit"},
		"target += binomial_lpmf(2 | 5, 1 / (1 + exp(-x)));":           {36, 38, "binomial_logit"},
		"3 ~ poisson(exp(x));":                                         {-740, -750, "poisson_log"},
		"1 ~ categorical(softmax([0, x]'));":                           {740, 750, "categorical_logit"},
		"0 ~ bernoulli(Phi(x));":                                       {8, 9, "std_normal_lcdf"},
		"target += -log(1 + exp(x));":                                  {700, 720, "log1p_exp"},
		"target += log(inv_logit(x));":                                 {-700, -750, "log_inv_logit"},
		"target += log(1 - inv_logit(x));":                             {36, 38, "log1m_inv_logit"},
		"target += log(0.3 * exp(-x^2) + 0.7 * exp(-(x-1)^2));":        {27, 29, "log_sum_exp"},
		"target += log(normal_cdf(x | 0, 1));":                         {-37, -40, "normal_lcdf"},
		"real p = 1; for (i in 1:9) p *= exp(-x^2); target += log(p);": {9, 10, "logarithms of the factors"},
	} {
		w := written(t, statement)
		if got := w.Fails([]float64{test.sound}, []float64{test.failing}); got[0] || !got[1] {
			t.Errorf("%s: got %v", statement, got)
		}
		if lapse, ok := w.Explain([]float64{test.failing}); !ok || lapse.Place.Line != 3 || !strings.Contains(lapse.Remedy, test.remedy) {
			t.Errorf("%s: got %+v", statement, lapse)
		}
	}
}

// Each term is finite, so no line of the program is at fault.
func TestAnOverflowOfTheTargetBlamesNoLine(t *testing.T) {
	w := written(t, "target += sin(x - 1); target += -1e308 * exp(x - 1); target += -1e308 * x^2;")
	if lapse, ok := w.Explain([]float64{1}); ok || !w.Fails([]float64{1})[0] {
		t.Errorf("got %+v", lapse)
	}
}

func TestStableFormsDoNotFail(t *testing.T) {
	for _, statement := range []string{
		"{0, 1} ~ bernoulli_logit(x);", "2 ~ binomial_logit(5, x);", "1 ~ categorical_logit([0, x]');", "2 ~ ordered_logistic(x, [-1, 1]');",
		"3 ~ neg_binomial_2_log(x, 2);", "x ~ logistic(0, 1);", "target += log_mix(0.3, -x^2, -(x-1)^2) + log1p_exp(x) + log_inv_logit(x) + std_normal_lcdf(x);",
		"target += log(1 - inv_logit(x) + 1e-300);", "target += x > 30 ? -x : log1m(inv_logit(x));", "1 ~ normal(x, 1) T[0, 2];",
	} {
		if got := written(t, statement).Fails([]float64{-1e4}, []float64{-50}, []float64{50}, []float64{1e4}); got[0] || got[1] || got[2] || got[3] {
			t.Errorf("%s: got %v", statement, got)
		}
	}
}
