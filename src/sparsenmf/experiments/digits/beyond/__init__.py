"""Digit features that are in neither paper, and the choice of rank."""
