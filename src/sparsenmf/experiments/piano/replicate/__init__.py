"""The target `replicate`: the claims and the transcriber on four pianos."""
