// The effects of coaching in eight schools (Rubin 1981), as a hierarchical model.
// With centred = 0, theta is sampled in units of tau, which removes the funnel.
data {
  int<lower=1> J;
  vector[J] y;
  vector<lower=0>[J] sigma;
  int<lower=0, upper=1> centred;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta;
}
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  if (centred) {
    theta ~ normal(mu, tau);
    y ~ normal(theta, sigma);
  } else {
    theta ~ std_normal();
    y ~ normal(mu + tau * theta, sigma);
  }
}
