"""The Benchmark tool."""
