package stan

import (
	"maps"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// unsupported lists Stan's functions that have no form in the graph, by the starts of their names.
var unsupported = []struct{ reason, prefixes string }{
	{"it solves a differential equation", "ode_ integrate_ode dae"},
	{"it is an iterative solver or a quadrature", "algebra_solver solve_newton solve_powell integrate_1d laplace_"},
	{"it is an iterative matrix decomposition", "eigenvectors eigendecompose svd singular_values matrix_exp scale_matrix_exp_multiply generalized_inverse"},
	{"it needs complex numbers", "to_complex get_real get_imag complex_ fft inv_fft polar conj"},
	{"it has no fixed formula here", "wiener_ gaussian_dlm_obs hmm_latent_rng hmm_hidden_state_prob bessel_ modified_bessel_ hypergeometric_ lambert_wm1 inv_inc_beta"},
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

func (in *interpreter) failIfUnsupported(name string) {
	for _, u := range unsupported {
		if slices.ContainsFunc(strings.Fields(u.prefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			in.fail("%.40s is not supported: %s", name, u.reason)
		}
	}
}

func (in *interpreter) failUnknown(name string) {
	in.failIfUnsupported(name)
	hint := fault.Suggest(name, append(slices.Sorted(maps.Keys(in.functions)), builtinNames()...))
	if own, ok := foreignNames[name]; ok {
		hint = fault.Suggest(own, []string{own})
	} else if slices.ContainsFunc(in.frame.variables, func(v *variable) bool { return v != nil && v.name == name }) {
		hint = `; a product needs "*"`
	}
	in.fail("unknown or unsupported function %.40q%s", name, hint)
}
