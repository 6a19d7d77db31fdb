# Every stage and solver with no download: scikit-learn's 8 x 8 digits and a synthesised piano.
# The numbers say nothing about the papers. This file is merged over config.yaml.

run: demo

options:
  hellinger: {iterations: 40}
  kl: {iterations: 40}
  itakura_saito: {iterations: 40}
  kl_cd: {iterations: 8, warmup: 15}
  hellinger_cd: {iterations: 8, warmup: 15}
  nmf_l0: {iterations: 8}
  hsc: {iterations: 8, warmup: 15}
  hit: {iterations: 8, warmup: 15}
  harmonic: {iterations: 15}
  supervised: {iterations: 25}

digits:
  edition: demo
  runs: 5
  train: 120
  test: 50
  table:
    settings:
      - {inner: 5, outer: 7, per_digit: 2}
      - {inner: 5, outer: 7, per_digit: 3}
  figures:
    settings:
      - {inner: 5, outer: 7, per_digit: 2}
      - {inner: 5, outer: 7, per_digit: 3}
  extra:
    settings:
      - {inner: 5, outer: 7, per_digit: 2}
      - {inner: 5, outer: 7, per_digit: 3}
  controls: {blur_sigma: 0.5, pca_components: 20}
  timing: {repeats: 3}

piano:
  edition: demo
  pieces: 3
  seconds: 8
  joint_atoms: [88, 176]
  timing: {repeats: 3, frames: 300}

synthetic: {seeds: 5}

compare:
  solvers: [hals, multiplicative, sklearn_cd, sklearn_mu]
  datasets: [demo_digits, demo_spectra, demo_text]
  seeds: 5

sensitivity:
  - {setting: digits.dictionary_sparseness, values: [0.7], solvers: [gpsr_bb], runs: 3}
  - {setting: options.hit.delta, values: [0.04], cells: [joint-88]}
  - {setting: piano.comb.divide, values: [false], solvers: [hit]}
  - {setting: piano.pieces, values: [2], solvers: [hit], cells: [joint-88]}

beyond:
  digits: {method: {parts: 32, patches: 5000}, paper_rank: 20, ranks: [10, 20, 30], rank_runs: 2}
  piano: {seeds: [0, 1], atoms: 88}
