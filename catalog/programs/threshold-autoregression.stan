// An autoregression whose slope changes at 0.
// It is stable if below < 1, above < 1 and below * above < 1.
data {
  real below;
  real above;
}
parameters {
  real level;
}
generated quantities {
  real level_next = (level > 0 ? above : below) * level + std_normal_rng();
}
