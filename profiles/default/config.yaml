# Snakemake loads this profile by itself.
keep-going: true # one failing solver leaves the others to finish
rerun-incomplete: true # redo the jobs that a kill cut short
max-checksum-file-size: 1GB # a touched but unchanged file reruns nothing; the default is 1MB
scheduler: greedy # the default solves an integer program before each of hundreds of short jobs
