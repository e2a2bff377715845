"""The benchmarks behind `worldloom bench` and the window's Benchmark tool, which run them in a child process.

Nothing else imports this package. Each benchmark is listed in `models/benchmark/catalogue.py`.
"""
