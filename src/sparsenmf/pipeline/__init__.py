"""What the Snakemake workflow runs. Nothing here is public."""
