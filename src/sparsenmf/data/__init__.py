"""Fetch and read data: digits, recordings, note lists and tables."""
