# Both papers, on the real data. A file given with --configfile needs only what it changes:
# sections merge key by key, and a list replaces the list here.

run: papers # results go to results/<run>
papers: [digits, piano]
solvers: null # narrows a run, as in --config solvers=hit,hsc
mirror: null # a folder or URL to take the downloads from
device: cpu # or cuda, for the papers' fits; timings and the contest stay on the CPU

# Each solver's options, where its paper is silent. `sparsenmf solvers` lists them all.
options:
  gpsr_bb: {max_step: 1.0}
  psop: {regularization: 1.0e-8}
  scwa: {warm: false}
  hellinger: {iterations: 100}
  kl: {iterations: 100}
  itakura_saito: {iterations: 100}
  kl_cd: {iterations: 25, warmup: 30}
  hellinger_cd: {iterations: 25, warmup: 30}
  nmf_l0: {iterations: 25, max_atoms: 5, updates: 10}
  hsc: {iterations: 25, warmup: 30, max_atoms: 5, refits: 5}
  hit: {iterations: 25, warmup: 30, delta: 0.02, keep_best: true}
  harmonic: {iterations: 200, partial_width: 1.75}
  supervised: {iterations: 50} # also the final refit of every piano dictionary

# A solver with options of its own, under a name that can stand wherever a solver's can:
# presets: {hit_tight: {solver: hit, delta: 0.04, label: "HIT, δ = 0.04"}}
presets: {}

digits:
  edition: usps # or demo, or own with a path
  path: null
  solvers: [gpsr_bb, psop, opl, lin_pg, multiplicative, scwa]
  runs: 20
  seed: 0
  train: 1000 # images a class
  test: 100
  start_offset: 0 # the start is uniform from this to 1 more
  one_step: [] # solvers that take one step on each sub-problem, whatever `inner` is
  dictionary_sparseness: 0.8
  activation_sparseness: 0.5
  normalize: true
  fitted: false # true in closest.yaml, whose settings were chosen to match the paper's table
  table:
    constraints: [0, 2]
    settings:
      - {inner: 4, outer: 6, per_digit: 5}
      - {inner: 5, outer: 7, per_digit: 5}
      - {inner: 6, outer: 8, per_digit: 5}
      - {inner: 8, outer: 10, per_digit: 5}
      - {inner: 4, outer: 6, per_digit: 8}
      - {inner: 6, outer: 8, per_digit: 8}
      - {inner: 8, outer: 10, per_digit: 8}
      - {inner: 10, outer: 12, per_digit: 8}
  figures:
    constraints: [0, 1, 2]
    settings:
      - {inner: 5, outer: 7, per_digit: 5}
      - {inner: 5, outer: 7, per_digit: 7}
  extra: # constraint 3, which the paper discusses without figures
    solvers: [gpsr_bb]
    constraints: [2, 3]
    settings:
      - {inner: 6, outer: 8, per_digit: 5}
      - {inner: 6, outer: 8, per_digit: 8}
  controls: {blur_sigma: 1.0, pca_components: 50}
  timing: {repeats: 15}

piano:
  edition: compact # or official, demo, or own with a path
  path: null
  isolated: null # own edition: a folder of single notes with labels, for `supervised`
  pieces: all # or the first N, or a list of names
  more_corpora: [ENSTDkAm, AkPnBsdf, SptkBGCl] # for `snakemake replicate`
  seconds: 30 # from the start of each piece
  solvers:
    [hellinger, kl, itakura_saito, kl_cd, hellinger_cd, nmf_l0, hsc, hit, harmonic, supervised]
  seeds: [0]
  joint_atoms: [88, 176, 264] # one dictionary for all pieces
  piece_atoms: [88] # one dictionary a piece
  one_cell: [kl_cd, hellinger_cd] # solvers that run at the smallest joint size only
  comb: {partials: 10, half_width: 1, divide: true}
  sweep: {lowest_db: -50, highest_db: -10, step_db: 0.5, maximum: piece}
  timing: {repeats: 5, frames: 2500, skip: [itakura_saito, nmf_l0, hsc]}

# Figure 1 of the piano paper.
synthetic: {seeds: 400, dimensions: 3, points: 300, scatter_deg: 5, iterations: 500}

# `snakemake compare`: a contest between solvers. docs/compare.md has every setting.
compare:
  solvers: [hals, scwa, gpsr_bb, psop, opl, lin_pg, multiplicative, beta, sklearn_cd, sklearn_mu]
  candidates: [] # each is tested against every other solver, here and in the papers' report
  datasets: [cbcl, samson, classic, tdt2, pbmc, all_aml] # or {name: lab, path: counts.csv}
  seeds: 10
  budget: {seconds: null, iterations: null} # for each start; by default each data set's seconds
  alone: false # true lets no other job run beside a solver
  cost: euclidean # for the curves, and the time to come near the best
  metrics: [] # further ones to judge by
  tune: {} # such as {gpsr_bb: {max_step: [1, 10], inner: [2, 5]}}
  tune_seeds: 3
  tune_by: null # a metric; by default the cost

# `snakemake sensitivity` tries each value in turn. Jobs that a value leaves alone are reused.
sensitivity:
  - {setting: digits.dictionary_sparseness, values: [0.7, 0.9], runs: 5}
  - {setting: digits.activation_sparseness, values: [0.3, 0.7], runs: 10}
  - {setting: digits.normalize, values: [false], runs: 5}
  - {setting: options.scwa.warm, values: [true], runs: 5}
  - {setting: options.hit.warmup, values: [10, 60], cells: [joint-88, joint-264]}
  - {setting: options.hit.delta, values: [0.01, 0.04], cells: [joint-88, joint-264, piece-88]}
  - {setting: options.hit.iterations, values: [75], cells: [joint-88, joint-264]}
  - {setting: options.hellinger.iterations, values: [30, 300], cells: [joint-88, joint-264]}
  - {setting: options.hsc.max_atoms, values: [3, 8], cells: [joint-88]}
  - {setting: options.nmf_l0.max_atoms, values: [3, 11], cells: [joint-88]}
  - {setting: options.harmonic.partial_width, values: [1.0, 2.5]}
  - {setting: piano.comb.divide, values: [false]}
  - {setting: piano.comb.partials, values: [5]}
  - setting: piano.seeds
    values: [[1]]
    solvers: [hellinger, hsc, hit]
    cells: [joint-88, joint-264]
  - setting: piano.pieces
    values: [10]
    solvers: [hellinger, hit]
    cells: [joint-88, joint-264]

# `snakemake beyond`: methods that are in neither paper.
beyond:
  digits:
    method: {parts: 64, patch_side: 5, patches: 20000, max_atoms: 1, threshold: 0.9, grid: 4}
    paper_rank: 50
    ranks: [10, 20, 30, 40, 50, 60, 80, 100, 120, 140, 160]
    rank_runs: 4
  piano: {seeds: [0, 1, 2], atoms: 264, candidates: [hit_monotone]}
