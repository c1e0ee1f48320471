"""The definitions, in mpmath. A law is its log density and its two tail probabilities."""
from mpmath import *

lg = lambda x: loggamma(x).real
lbeta = lambda a, b: lg(a) + lg(b) - lg(a + b)
lchoose = lambda n, k: lg(n + 1) - lg(k + 1) - lg(n - k + 1)
xlog = lambda x, y: x * log(y) if x else mpf(0)
logistic = lambda x: 1 / (1 + exp(-x))
lower = lambda p: (p, 1 - p)
upper = lambda q: (1 - q, q)
hazard = lambda h: (-expm1(-h), exp(-h))
lphi = lambda z: -z * z / 2 - log(2 * pi) / 2


def Phi(z):
    if abs(z) < 1e30:
        return ncdf(z)
    return exp(lphi(z)) / -z if z < 0 else mpf(1)


def fraction(first, term, tolerance):
    """first + a1/(b1 + a2/(b2 + ...)), by Lentz's method."""
    value, c, d, n, settled = first, first, 0, 0, 0
    while settled < 2:
        n += 1
        a, b = term(n)
        c, d = b + a / c, 1 / (b + a * d)
        value *= c * d
        settled = settled + 1 if abs(c * d - 1) < tolerance else 0
    return value


def gamma_tails(a, x):
    front = exp(a * log(x) - x - lg(a))
    if x > a + 50:
        return upper(front / fraction(x + 1 - a, lambda n: (n * (a - n), x + 2 * n + 1 - a), 1e-70))
    total, term, n = 0, 1 / a, 0
    while term > eps * total:
        total, n = total + term, n + 1
        term *= x / (a + n)
    return lower(front * total)


def beta_tails(a, b, x, y):
    if x > (a + 1) / (a + b + 2):
        return beta_tails(b, a, y, x)[::-1]

    def term(n):
        m = n // 2
        top = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        return top * x / ((a + n - 1) * (a + n)), 1

    return lower(exp(a * log(x) + b * log(y) - lbeta(a, b)) / a / fraction(mpf(1), term, 1e-70 * min(a, 1)))


def owen(h, a):
    points = [0] + [p for p in (mpf(4) ** k / max(1, abs(h)) for k in range(12)) if p < abs(a)] + [abs(a)]
    return sign(a) * exp(-h * h / 2) * quad(lambda x: exp(-h * h * x * x / 2) / (1 + x * x), points) / (2 * pi)


def skew_normal_tails(z, a):
    with extradps(int(z * z * (1 + a * a) / 4)):
        return Phi(z) - 2 * owen(z, a), Phi(-z) + 2 * owen(z, a)


def delayed(z, k):
    return exp(k * k / 2 - k * z) * Phi(z - k)


def von_mises_tails(y, mu, kappa):
    def mass(a, b):
        points = linspace(a, b, 25)
        top = max(cos(t - mu) for t in points)
        return quad(lambda t: exp(kappa * (cos(t - mu) - top)), points, method="gauss-legendre") * exp(kappa * top)

    whole = 2 * pi * besseli(0, kappa)
    return mass(-pi, y) / whole, mass(y, pi) / whole


def student_tails(z, nu):
    if z == 0:
        return lower(mpf(0.5))
    q = beta_tails(nu / 2, mpf(0.5), nu / (nu + z * z), z * z / (nu + z * z))[0] / 2
    return upper(q) if z > 0 else lower(q)


def shifted(density, tails):
    return lambda y, m, s, *p: density((y - m) / s, *p) - log(s), lambda y, m, s, *p: tails((y - m) / s, *p)


def mapped(name, parameters):
    return tuple((lambda y, *p, k=k: LAWS[name][k](y, *parameters(*p))) for k in (0, 1))


LAWS = {
    "normal": shifted(lphi, lambda z: (Phi(z), Phi(-z))),
    "std_normal": mapped("normal", lambda: (0, 1)),
    "student_t": (
        lambda y, n, m, s: -lbeta(n / 2, mpf(0.5)) - log(n) / 2 - log(s) - (n + 1) / 2 * log1p(((y - m) / s) ** 2 / n),
        lambda y, n, m, s: student_tails((y - m) / s, n),
    ),
    "cauchy": shifted(lambda z: -log(pi * (1 + z * z)), lambda z: (atan2(1, -z) / pi, atan2(1, z) / pi)),
    "double_exponential": mapped("skew_double_exponential", lambda m, s: (m, s, mpf(0.5))),
    "logistic": shifted(lambda z: log(logistic(z) * logistic(-z)), lambda z: (logistic(z), logistic(-z))),
    "gumbel": shifted(lambda z: -z - exp(-z), lambda z: hazard(exp(-z))[::-1]),
    "exp_mod_normal": (
        lambda y, m, s, r: log(r * delayed((y - m) / s, r * s)),
        lambda y, m, s, r: (Phi((y - m) / s) - delayed((y - m) / s, r * s), Phi((m - y) / s) + delayed((y - m) / s, r * s)),
    ),
    "skew_normal": shifted(lambda z, a: lphi(z) + log(2 * Phi(a * z)), skew_normal_tails),
    "skew_double_exponential": shifted(
        lambda z, t: log(2 * t * (1 - t)) - 2 * z * (t - (z < 0)),
        lambda z, t: lower(t * exp(2 * (1 - t) * z)) if z < 0 else upper((1 - t) * exp(-2 * t * z)),
    ),
    "gamma": (lambda y, a, b: a * log(b) - lg(a) + (a - 1) * log(y) - b * y, lambda y, a, b: gamma_tails(a, b * y)),
    "chi_square": mapped("gamma", lambda n: (n / 2, mpf(0.5))),
    "exponential": mapped("gamma", lambda b: (mpf(1), b)),
    "inv_gamma": (lambda y, a, b: a * log(b) - lg(a) - (a + 1) * log(y) - b / y, lambda y, a, b: gamma_tails(a, b / y)[::-1]),
    "inv_chi_square": mapped("inv_gamma", lambda n: (n / 2, mpf(0.5))),
    "scaled_inv_chi_square": mapped("inv_gamma", lambda n, s: (n / 2, n * s * s / 2)),
    "weibull": (lambda y, a, s: log(a / s) + (a - 1) * log(y / s) - (y / s) ** a, lambda y, a, s: hazard((y / s) ** a)),
    "frechet": (lambda y, a, s: log(a / s) - (a + 1) * log(y / s) - (s / y) ** a, lambda y, a, s: hazard((s / y) ** a)[::-1]),
    "rayleigh": mapped("weibull", lambda s: (2, s * sqrt(2))),
    "lognormal": (lambda y, m, s: lphi((log(y) - m) / s) - log(s * y), lambda y, m, s: LAWS["normal"][1](log(y), m, s)),
    "loglogistic": (
        lambda y, a, b: log(b / a) + (b - 1) * log(y / a) - 2 * log1p((y / a) ** b),
        lambda y, a, b: (1 / (1 + (a / y) ** b), 1 / (1 + (y / a) ** b)),
    ),
    "pareto": (lambda y, m, a: log(a / y) + a * log(m / y), lambda y, m, a: hazard(a * log(y / m))),
    "pareto_type_2": shifted(lambda z, a: log(a) - (a + 1) * log1p(z), lambda z, a: hazard(a * log1p(z))),
    "beta": (lambda y, a, b: (a - 1) * log(y) + (b - 1) * log(1 - y) - lbeta(a, b), lambda y, a, b: beta_tails(a, b, y, 1 - y)),
    "beta_proportion": mapped("beta", lambda m, k: (m * k, (1 - m) * k)),
    "uniform": (lambda y, a, b: -log(b - a), lambda y, a, b: lower((y - a) / (b - a))),
    "von_mises": (lambda y, m, k: k * cos(y - m) - log(2 * pi * besseli(0, k)), von_mises_tails),
    "binomial": (
        lambda y, n, p: lchoose(n, y) + xlog(y, p) + xlog(n - y, 1 - p),
        lambda y, n, p: beta_tails(n - y, y + 1, 1 - p, p) if y < n else (1, 0),
    ),
    "bernoulli": mapped("binomial", lambda p: (1, p)),
    "bernoulli_logit": mapped("binomial", lambda x: (1, logistic(x))),
    "binomial_logit": mapped("binomial", lambda n, x: (n, logistic(x))),
    "beta_binomial": (lambda y, n, a, b: lchoose(n, y) + lbeta(y + a, n - y + b) - lbeta(a, b), None),
    "hypergeometric": (lambda y, n, a, b: lchoose(a, y) + lchoose(b, n - y) - lchoose(a + b, n), None),
    "discrete_range": (lambda y, l, u: -log(u - l + 1), lambda y, l, u: lower((y - l + 1) / (u - l + 1))),
    "poisson": (lambda y, m: xlog(y, m) - m - lg(y + 1), lambda y, m: gamma_tails(y + 1, m)[::-1]),
    "poisson_log": mapped("poisson", lambda x: (exp(x),)),
    "neg_binomial": (
        lambda y, a, b: lchoose(y + a - 1, y) - a * log1p(1 / b) - y * log1p(b),
        lambda y, a, b: beta_tails(a, y + 1, b / (1 + b), 1 / (1 + b)),
    ),
    "neg_binomial_2": mapped("neg_binomial", lambda m, p: (p, p / m)),
    "neg_binomial_2_log": mapped("neg_binomial", lambda x, p: (p, p / exp(x))),
    "beta_neg_binomial": (lambda y, r, a, b: lbeta(y + r, a + b) - lbeta(r, a) + lchoose(y + b - 1, y), None),
    "yule_simon": (lambda y, a: log(a) + lbeta(y, a + 1), lambda y, a: upper(y * exp(lbeta(y, a + 1)))),
}


def normal_quantile(log_p):
    if log_p > -log(2):
        return -normal_quantile(log(-expm1(log_p)))
    return findroot(lambda x: log(Phi(x)) - log_p, -sqrt(-2 * (log_p + log(2))), solver="newton", df=lambda x: npdf(x) / Phi(x))


FUNCTIONS = {
    **{f.__name__: f for f in (sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh)},
    "erf": erf, "erfc": erfc, "atan2": atan2, "beta": beta, "lbeta": lbeta, "lchoose": lchoose, "lgamma": lg, "tgamma": gamma,
    "digamma": lambda x: psi(0, x), "trigamma": lambda x: psi(1, x),
    "lmgamma": lambda k, x: k * (k - 1) / 4 * log(pi) + fsum(lg(x - mpf(j) / 2) for j in range(int(k))),
    "rising_factorial": rf, "falling_factorial": ff,
    "log_rising_factorial": lambda x, n: lg(x + n) - lg(x), "log_falling_factorial": lambda x, n: lg(x + 1) - lg(x - n + 1),
    "gamma_p": lambda a, x: gamma_tails(a, x)[0], "gamma_q": lambda a, x: gamma_tails(a, x)[1],
    "inc_beta": lambda a, b, x: beta_tails(a, b, x, 1 - x)[0],
    "Phi": Phi, "Phi_approx": lambda x: logistic(mpf("0.07056") * x**3 + mpf("1.5976") * x),
    "inv_Phi": lambda p: normal_quantile(log(p)), "std_normal_qf": lambda p: normal_quantile(log(p)),
    "std_normal_log_qf": normal_quantile, "inv_erfc": lambda y: -normal_quantile(log(y / 2)) / sqrt(2),
    "owens_t": owen, "lambert_w0": lambertw, "lambert_wm1": lambda x: lambertw(x, -1).real,
    "log_modified_bessel_first_kind": lambda v, x: log(besseli(v, x, maxterms=10**6)), "modified_bessel_first_kind": besseli,
    "log1m": lambda x: log1p(-x), "log1m_exp": lambda x: log1p(-exp(x)), "log1p_exp": lambda x: log1p(exp(x)),
    "log_diff_exp": lambda x, y: log(exp(x) - exp(y)), "log_sum_exp": lambda x, y: log(exp(x) + exp(y)),
    "log_mix": lambda p, x, y: log(p * exp(x) + (1 - p) * exp(y)), "lmultiply": xlog,
    "logit": lambda p: log(p / (1 - p)), "inv_cloglog": lambda x: -expm1(-exp(x)),
    "log_inv_logit_diff": lambda x, y: log(logistic(x) - logistic(y)),
    "binary_log_loss": lambda y, p: -log(p if y else 1 - p),
    "ldexp": lambda x, n: x * 2**n, "hypergeometric_1F0": lambda a, z: (1 - z) ** -a,
    "cbrt": lambda x: sign(x) * cbrt(abs(x)), "hypot": hypot, "exp2": lambda x: 2**x, "log10": log10, "log2": lambda x: log(x, 2),
}
