"""The jobs, one module each: editing a module reruns every job that imports it."""
