"""Export the open run's policy."""
