"""A contest between solvers on standard data and a user's own: docs/compare.md."""
