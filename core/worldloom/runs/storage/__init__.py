"""How a run's files are written, read and locked."""
