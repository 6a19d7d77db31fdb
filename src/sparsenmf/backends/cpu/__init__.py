"""The machinery of the CPU: compiling, blocks and threads, tiles, vector maths."""
