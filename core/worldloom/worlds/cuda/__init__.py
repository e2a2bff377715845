"""Towns on an NVIDIA GPU. Only `compiler` and `driver` need the `cuda` extra."""
