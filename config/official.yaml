# The piano paper's own data: 30 pieces at 44.1 kHz in stereo, and every key recorded alone.
# This file is merged over config.yaml.

run: official
papers: [piano]

piano:
  edition: official
  path: null # your ENSTDkCl.zip or its unpacked folder; null downloads it (2.6 GB) to data/
