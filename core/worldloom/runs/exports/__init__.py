"""A run's metrics as files for other tools."""
