// A normal that is bent along a parabola. No ray from the origin stays on its ridge.
data {
  real bend;
}
parameters {
  real x;
  real y;
}
model {
  x ~ std_normal();
  y ~ normal(bend * x^2, 1);
}
