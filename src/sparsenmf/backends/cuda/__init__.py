"""The GPU's machinery: array code that runs on NumPy or CuPy, and two kernels for the sweeps."""
