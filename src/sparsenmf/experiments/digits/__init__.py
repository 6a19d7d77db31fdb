"""Mohammadiha and Leijon's experiment: classify digits by their NMF features. Images are rows."""
