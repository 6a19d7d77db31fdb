"""Around any solver: input checks, starts, encoding, defaults and choosing the rank."""
