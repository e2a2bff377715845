"""What every numba kernel is built from: tables, random numbers, decorators and cache keys."""
