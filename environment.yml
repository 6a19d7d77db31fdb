# conda env create -f environment.yml && conda activate sparsenmf
# The packages come from the pins that ./run uses, so both ways give the same results.
name: sparsenmf
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r requirements.txt
      - -e .
