"""The Train perspective: the live world, the curves and the curriculum."""
