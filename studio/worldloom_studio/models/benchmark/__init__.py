"""The state of the Benchmark tool."""
