# beta against scikit-learn, for the table "Time to a cost" in docs/speed.md.
# `python -m benchmarks` writes piano.npy, which holds every third frame of the piano ERBT.
run: speed-beta_0
presets:
  ours: {solver: beta, beta: 0, iterations: 60, label: Beta-NMF}
  theirs: {solver: sklearn_mu, beta: 0, iterations: 200, label: scikit-learn MU}
compare:
  candidates: [ours]
  solvers: [theirs]
  datasets: [{path: piano.npy, ranks: [88]}]
  cost: itakura_saito
  seeds: 3
  budget: {seconds: 100} # never reached: the presets' iterations end each run
