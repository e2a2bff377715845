"""Choose between the CPU and a GPU, and how many worlds train there."""
