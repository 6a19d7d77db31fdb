"""Dense data in memory."""
