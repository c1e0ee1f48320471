# The syntax of programs from before 2.33.
functions { real first(real[,] x, int[] k) { return x[k[1], 1]; } }
transformed data { int k[1]; k[1] <- 2; }
parameters { real<lower=0> x[2, 1]; vector[2] v[3]; }
model {
  real y;
  y <- first(x, k);
  increment_log_prob(normal_log(y, 0, 1));
  for (i in 1:3) v[i] ~ cauchy(0, x[1, 1]);
}
