# Both papers, on the real data. A file given with --configfile needs only what it changes:
# sections merge key by key, and a list replaces the list here. See docs/configuration.md.

run: papers # results go to results/<run>; keep `papers` and `demo` for their own data
papers: [digits, piano]
solvers: null # narrows a run, as in --config solvers=hit,hsc
mirror: null # a folder or URL to take the downloads from
device: cpu # or cuda, for the papers' fits; timings and the contest stay on the CPU

# Each solver's options, where its paper is silent. `sparsenmf solvers` lists them all, and
# docs/methods.md explains them. A digits cell sets inner, outer, constraint and iterations itself.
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
  path: null # your images, in one sub-folder for each class
  solvers: [gpsr_bb, psop, opl, lin_pg, multiplicative, scwa]
  runs: 20 # each draws its images and its start, which all solvers share
  seed: 0
  train: 1000 # images of each class
  test: 100
  start_offset: 0 # added to both starting factors, which are uniform on 0 to 1
  one_step: [] # solvers that take one step on each sub-problem, whatever `inner` is
  dictionary_sparseness: 0.8 # Hoyer sparseness of the atoms, under constraints 1 to 3
  activation_sparseness: 0.5 # that of the activations' rows (constraint 1) or columns (3)
  normalize: true # scale the atoms to unit sum, after each outer step and before scoring
  fitted: false # true in closest.yaml, whose settings were chosen to match the paper's table
  # Every solver runs at each constraint with each setting. The rank is per_digit times the number
  # of classes, and at most the number of pixels.
  table: # Table 1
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
  figures: # Figures 1 and 2, whose cells are also timed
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
  controls: {blur_sigma: 1.0, pca_components: 50} # the classifier with no NMF; sigma is in pixels
  timing: {repeats: 15} # 0 takes no timings

piano:
  edition: compact # or official, demo, or own with a path
  path: null # your recordings with their labels, or your copy of the official archive
  isolated: null # own edition: a folder of single notes with labels, for `supervised`
  pieces: all # or the first N, or a list of names
  more_corpora: [ENSTDkAm, AkPnBsdf, SptkBGCl] # for `replicate`; `pieces` picks from each
  seconds: 30 # from the start of each piece; null takes whole pieces
  solvers:
    [hellinger, kl, itakura_saito, kl_cd, hellinger_cd, nmf_l0, hsc, hit, harmonic, supervised]
  seeds: [0] # one factorization for each
  joint_atoms: [88, 176, 264] # one dictionary for all pieces; harmonic and supervised have 88
  piece_atoms: [88] # one dictionary for each piece
  one_cell: [kl_cd, hellinger_cd] # solvers that run at the smallest joint size only
  # The comb gives each atom a pitch. It sums half_width bins on either side of each partial, and
  # may divide by their number.
  comb: {partials: 10, half_width: 1, divide: true}
  # The thresholds to try, relative to the largest salience of each `piece`, or of `all`.
  sweep: {lowest_db: -50, highest_db: -10, step_db: 0.5, maximum: piece}
  # Solvers that learn free atoms are timed on the first frames, except those in `skip`.
  timing: {repeats: 5, frames: 2500, skip: [itakura_saito, nmf_l0, hsc]}

# Figure 1 of the piano paper; 0 seeds leave it out. Points scatter by a root mean square angle
# around one true atom for each dimension (2 or 3). Iterations are rounded up to tens.
synthetic: {seeds: 400, dimensions: 3, points: 300, scatter_deg: 5, iterations: 500}

# `snakemake compare`: a contest between solvers. See docs/compare.md.
compare:
  solvers:
    [hals, hals_search, scwa, gpsr_bb, psop, opl, lin_pg, multiplicative, beta, sklearn_cd, sklearn_mu]
  # Each candidate is tested against every other solver, here and in the papers' report. With none,
  # the contest tests every solver.
  candidates: []
  datasets: [cbcl, samson, classic, tdt2, pbmc, all_aml] # or {name: lab, path: counts.csv}
  seeds: 10 # each gives a start, and a planted set's matrix, which all solvers share
  start: random # or nndsvd, nndsvda, nndsvdar or spa; a preset may name its own
  budget: {seconds: null, iterations: null} # for each start; by default each data set's seconds
  alone: false # true lets no other job run beside a solver
  # The cost of the curves, and of the time to come near the best.
  cost: euclidean # or kl, hellinger, beta_half or itakura_saito
  rank_by: null # any metric; by default the cost, or the task's if a candidate is regularised
  held_out: 0.1 # the share of cells to hide, if the metric held_out_error is asked for
  metrics: [] # further ones to win or lose on, other than time and memory
  tune: {} # such as {gpsr_bb: {max_step: [1, 10], inner: [2, 5]}}; at most 200 points a solver
  tune_seeds: 3 # starts for each point
  tune_by: null # the metric that chooses a point; by default the one that ranks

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
    # docs/beyond-digits.md explains the method. An image has parts x grid x grid features.
    method: {parts: 64, patch_side: 5, patches: 20000, max_atoms: 1, threshold: 0.9, grid: 4}
    paper_rank: 50 # the rank of the paper's best solver, which stands beside it
    # The candidates of select_rank. Those above the number of pixels or images are left out.
    ranks: [10, 20, 30, 40, 50, 60, 80, 100, 120, 140, 160]
    rank_runs: 4 # runs that measure the classifier's error at each rank
  # hit and the candidates, which may be your own solvers, learn this many atoms from all pieces
  # (two at least). The ablation and robustness tables use the first seed.
  piano: {seeds: [0, 1, 2], atoms: 264, candidates: [hit_monotone]}
