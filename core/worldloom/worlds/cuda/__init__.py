"""Building and launching CUDA kernels, and the towns' own. Only `compiler` and `driver` need the `cuda` extra."""
