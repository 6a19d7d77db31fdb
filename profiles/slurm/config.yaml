# snakemake --profile profiles/slurm
# Each rule asks for its own memory and time. Add your site's names with
# --default-resources slurm_account=... slurm_partition=...
executor: slurm
jobs: 100
latency-wait: 60 # seconds for a shared file system to show a job's output
retries: 1 # the second attempt asks for twice the memory and time
set-resources: # timings need a node to themselves
  digits_time:
    slurm_extra: "'--exclusive'"
  piano_time:
    slurm_extra: "'--exclusive'"
