"""Tools beside the main window: the Benchmark tool, and what drives the studio in order to measure it."""
