# Where hit recovers which atoms each sample uses, and plain NMF does not. It needs no download:
#   ./run snakemake compare --cores 2 --configfile examples/support_recovery.yaml
run: support
compare:
  candidates: [hit]
  solvers: [hals, hellinger_cd] # plain NMF: least squares, and hit's own cost with no l0 term
  datasets:
    - name: codes
      generate:
        features: 60
        samples: 500
        rank: 10
        noise: poisson
        activation_sparsity: [0, 0.5, 0.8] # each sample mixes 10, 5 or 2 atoms
        snr_db: [10, 20, 30]
  rank_by: support
  seeds: 5
  budget: {iterations: 100}
