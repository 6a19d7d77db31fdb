"""Sparse data in memory."""
