"""The ``sparsenmf`` command: one module a subcommand."""
