"""Holds the one name that the manual of 0.2.0 shows in this folder."""
