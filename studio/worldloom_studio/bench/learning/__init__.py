"""Benchmarks of how well, and how soon, learners learn."""
