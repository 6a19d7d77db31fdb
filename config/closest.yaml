# The reading of the digits paper that came nearest to its Table 1. These choices were FITTED to
# half of that table, so results under them are no independent test of the paper.
# docs/differences.md has the search and its outcome. This file is merged over config.yaml.
#
# `snakemake readings` scores these choices and those of config.yaml on your run's draws and cells,
# whatever your own choices are. It needs the USPS images in the paper's numbers.

run: closest
papers: [digits]

digits:
  fitted: true
  start_offset: 2 # both factors start as 2 + rand, so the atoms start nearly flat
  dictionary_sparseness: 0.85
  one_step: [scwa] # one sweep from zero, as if each inner iteration began afresh

options:
  gpsr_bb: {max_step: 1.0e+30} # no cap on the Barzilai-Borwein step
  psop: {regularization: 1.0e-12}
