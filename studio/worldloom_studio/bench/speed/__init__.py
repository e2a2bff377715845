"""Benchmarks of the speed of simulation, search, compiling and exports."""
