"""The report's pictures. Only the page may depend on this package."""
