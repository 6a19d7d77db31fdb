# hals against scikit-learn's default, for the table "Time to a cost" in docs/speed.md.
run: speed-hals
presets:
  ours: {solver: hals, iterations: 200, label: HALS}
  theirs: {solver: sklearn_cd, iterations: 200, label: scikit-learn CD}
compare:
  candidates: [ours]
  solvers: [theirs]
  datasets: [tdt2, cbcl, classic, samson]
  seeds: 5
  budget: {seconds: 100} # never reached: the presets' iterations end each run
