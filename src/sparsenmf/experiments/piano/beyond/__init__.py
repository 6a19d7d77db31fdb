"""Transcription without labels, beside the paper's methods."""
