package stan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// unsupported says why each of Stan's other functions is refused. The first pattern that matches counts.
var unsupported = []struct{ reason, patterns string }{
	{"it solves a differential equation", "ode_* integrate_ode* dae dae_tol"},
	{"it is an iterative solver or a quadrature", "algebra_solver* solve_newton* solve_powell* integrate_1d* laplace_marginal* laplace_latent* generate_laplace_options"},
	{"it is an iterative matrix decomposition", "eigenvectors_sym eigendecompose_sym svd svd_U svd_V generalized_inverse"},
	{"it needs complex numbers", "to_complex get_real get_imag arg norm polar conj proj complex_schur_* eigenvalues eigenvectors eigendecompose fft fft2 inv_fft inv_fft2"},
	{"it has no fixed formula here", "wiener_* hypergeometric_?F? modified_bessel_second_kind inv_inc_beta beta_binomial_*cdf beta_neg_binomial_*cdf"},
	{"a chain cannot make this draw", "bernoulli_logit_glm_rng lkj_corr*_rng *wishart*_rng"},
	{"only the transforms of single numbers are inverted", "*_unconstrain"},
	{"it describes a fit, and is no part of a density or a step", "hmm_hidden_state_prob hmm_latent_rng"},
}

// foreignNames maps what other languages call a function to what Stan does.
var foreignNames = map[string]string{
	"ln": "log", "logaddexp": "log_sum_exp", "logsumexp": "log_sum_exp", "softplus": "log1p_exp",
	"sigmoid": "inv_logit", "expit": "inv_logit", "plogis": "inv_logit", "pnorm": "Phi", "arctan": "atan",
	"gammaln": "lgamma", "gamma": "tgamma", "norm": "norm2",
}

func builtinNames() []string {
	names := slices.Concat(slices.Collect(maps.Keys(scalars)), slices.Collect(maps.Keys(library)), slices.Collect(maps.Keys(lawFunctions)))
	slices.Sort(names)
	return slices.Compact(names)
}

// whyUnsupported returns "" for a name that Stan does not have either.
func whyUnsupported(name string) string {
	for _, u := range unsupported {
		for pattern := range strings.FieldsSeq(u.patterns) {
			if matches, _ := path.Match(pattern, name); matches {
				return u.reason
			}
		}
	}
	return ""
}

func (in *interpreter) failIfUnsupported(name string) {
	if reason := whyUnsupported(name); reason != "" {
		in.fail("%.40s is not supported: %s", name, reason)
	}
}

func (in *interpreter) failUnknown(name string) {
	if foreignNames[name] == "" || !in.formula {
		in.failIfUnsupported(name)
	}
	hint := fault.Suggest(name, append(slices.Sorted(maps.Keys(in.functions)), builtinNames()...))
	if own, ok := foreignNames[name]; ok {
		hint = fault.Suggest(own, []string{own})
	} else if slices.ContainsFunc(in.frame.variables, func(v *variable) bool { return v != nil && v.name == name }) {
		hint = `; a product needs "*"`
	}
	in.fail("unknown or unsupported function %.40q%s", name, hint)
}
