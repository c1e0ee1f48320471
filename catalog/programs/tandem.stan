// Two stations in series, watched at each event: an arrival, or a service at either station.
// It is stable if arrival is below both rates of service.
data {
  real<lower=0> arrival;
  vector<lower=0>[2] service;
}
transformed data {
  vector[3] rates = append_row(arrival, service);
}
parameters {
  vector<lower=0>[2] waiting;
}
generated quantities {
  vector[2] waiting_next = waiting;
  {
    int event = categorical_rng(rates / sum(rates));
    if (event == 1) {
      waiting_next[1] += 1;
    } else if (event == 2 && waiting[1] > 0) {
      waiting_next[1] = fmax(waiting[1] - 1, 0);
      waiting_next[2] += 1;
    } else if (event == 3) {
      waiting_next[2] = fmax(waiting[2] - 1, 0);
    }
  }
}
