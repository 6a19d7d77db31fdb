"""Turn the settings into lists of jobs. This runs each time Snakemake starts, so it is light."""
