"""Benchmarks of the window, and the soak test with its random user."""
