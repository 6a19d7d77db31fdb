"""Let ``python -m sparsenmf`` stand for the ``sparsenmf`` command."""

from sparsenmf.cli.main import main

raise SystemExit(main())
