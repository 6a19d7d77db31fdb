# Snakemake loads this profile by itself.
keep-going: true # one failing solver leaves the others to finish
rerun-incomplete: true # redo the jobs that a kill cut short
scheduler: greedy # the default solves an integer program before each of hundreds of short jobs
quiet: host # leave out the banner
# All but source-cache, which Snakemake would keep in a home folder that a container may lack.
shared-fs-usage:
  - input-output
  - persistence
  - software-deployment
  - software-deployment-cache
  - sources
  - storage-local-copies
