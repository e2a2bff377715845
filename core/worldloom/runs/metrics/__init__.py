"""A run's curves: their SQLite log, its repair, and their export as CSV or for TensorBoard."""
