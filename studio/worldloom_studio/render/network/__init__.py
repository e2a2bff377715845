"""Paint a network: as a diagram of layers, or lit by its activations."""
