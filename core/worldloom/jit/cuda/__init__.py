"""Build and launch CUDA kernels. Only `compiler` and `driver` need the `cuda` extra."""
