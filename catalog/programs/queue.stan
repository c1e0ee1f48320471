// One server, watched at each event: a customer arrives, or else one is served.
// It is stable if arrival < service.
data {
  real<lower=0> arrival;
  real<lower=0> service;
}
parameters {
  real<lower=0> waiting;
}
generated quantities {
  real waiting_next = bernoulli_rng(arrival / (arrival + service)) ? waiting + 1 : fmax(waiting - 1, 0);
}
