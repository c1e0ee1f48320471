functions {
  real half(real x);
  real half(real x) { if (x < 0) return x; return x / 2; }
  tuple(real, vector) split(data array[] real xs, vector v) { return (xs[1], v[2:]); }
  void prior_lp(real x) { x ~ normal(0, 1) T[-5, ]; }
}
transformed data {
  int N = 3, K = 1_0 %/% 4;
  array[N] real xs = {1., .5, 2e0};
  array[N] int ys = {0, 1, 1};
  matrix[N, K] X = [[1, 2], [3, 4], [5, 7]];
}
parameters {
  real<lower=0, upper=N + 1> s;
  vector<offset=s, multiplier=2>[K] b;
  cholesky_factor_corr[K] L;
  array[2] simplex[N] p;
}
transformed parameters {
  vector[N] eta = X * (L \ b);
  jacobian += half(s);
}
model {
  tuple(real, vector[N - 1]) parts = split(xs, eta);
  vector[N] w = p[1];
  w[{1, 3}] .*= eta[:2];
  prior_lp(parts.1 * s);
  profile("rows") {
    for (n in 1:N) {
      if (eta[n] > 3) continue; else if (s > 3.9) reject("s is ", s);
      target += bernoulli_logit_lpmf(ys[n] | eta[n]) + (w[n] > 0 ? w[n] : 0);
    }
  }
  for (q in p) q ~ dirichlet(rep_vector(2, N));
  while (0) break;
  b ~ multi_normal_cholesky(parts.2, L);
  target += std_normal_lpdf(s | ) - b' * b;
}
generated quantities { print("done"); }
