"""The mathematics that several solvers share."""
