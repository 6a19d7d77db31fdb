"""Where solvers written for release 0.1.0 import ``kernel`` from."""

from sparsenmf.solvers.cpu.jit import kernel

__all__ = ["kernel"]
