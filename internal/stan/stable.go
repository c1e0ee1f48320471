package stan

import (
	"regexp"
	"strings"
)

// stableForms match the operations through which float64 failed, from the outermost in.
var stableForms = []struct{ operations, remedy string }{
	{`^density`, "give the log density (--logpdf) in place of the density, with log_sum_exp for a sum of terms"},
	{`^(bernoulli|binomial) (inv_logit|(\./|/|inv) (1\+|.*exp))`, "write ${1}_logit(x) in place of ${1}(inv_logit(x))"},
	{`^(categorical|multinomial) softmax`, "write ${1}_logit(x) in place of ${1}(softmax(x))"},
	{`^(poisson|neg_binomial_2) .*exp`, "write ${1}_log(x) in place of ${1}(exp(x)), with the logarithm of any exposure added to x"},
	{`^(bernoulli|binomial) Phi`, "add std_normal_lcdf(x) to the target for each success, and std_normal_lcdf(-x) for each failure"},
	{`^(bernoulli|binomial) inv_cloglog`, "add log1m_exp(-exp(x)) to the target for each success, and -exp(x) for each failure"},
	{`^log (inv_logit|(\./|/|inv) 1\+ exp)`, "write log_inv_logit(x) in place of log(inv_logit(x))"},
	{`^(log 1-|log1m) (inv_logit|(\./|/|inv) 1\+)`, "write log1m_inv_logit(x) in place of log(1 - inv_logit(x))"},
	{`^log - inv_logit`, "write log_inv_logit_diff(a, b) in place of log(inv_logit(a) - inv_logit(b))"},
	{`^(log 1\+|log1p) exp`, "write log1p_exp(x) in place of log(1 + exp(x))"},
	{`^(log 1-|log1m) exp`, "write log1m_exp(x) in place of log(1 - exp(x))"},
	{`^log - exp`, "write log_diff_exp(a, b) in place of log(exp(a) - exp(b))"},
	{`^log (\+|sum|dot_product) .*exp`, "write log_sum_exp(a, b) in place of log(exp(a) + exp(b)), or log_mix for a mixture"},
	{`^log softmax`, "write log_softmax(x) in place of log(softmax(x))"},
	{`^log Phi`, "write std_normal_lcdf(x) in place of log(Phi(x))"},
	{`^(log 1-|log1m) Phi`, "write std_normal_lcdf(-x) in place of log(1 - Phi(x))"},
	{`^log (\w+)_cdf`, "write ${1}_lcdf in place of log(${1}_cdf)"},
	{`^(?:log 1-|log1m) (\w+)_cdf`, "write ${1}_lccdf in place of log(1 - ${1}_cdf)"},
	{`^log tgamma`, "write lgamma(x) in place of log(tgamma(x))"},
	{`^log cosh`, "write log_sum_exp(x, -x) - log(2) in place of log(cosh(x))"},
	{`^log exp`, "write x in place of log(exp(x))"},
	{`^log (\.?[*/^]|prod|pow)`, "add the logarithms of the factors, in place of taking that of their product"},
}

// stableForm returns the remedy, and the operation to change: the broken one, or one that takes its value.
func stableForm(operations []string, broken int) (remedy string, mended int) {
	for _, form := range stableForms {
		pattern := regexp.MustCompile(form.operations)
		for i := range broken + 1 {
			text := strings.Join(operations[i:], " ")
			if match := pattern.FindStringSubmatchIndex(text); match != nil {
				return string(pattern.ExpandString(nil, form.remedy, text, match)), i
			}
		}
	}
	return "carry this quantity as its logarithm, or give the parameters priors that keep it in range", broken
}
