"""A run's curves: their SQLite log, and its repair."""
