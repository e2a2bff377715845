"""What a network does with one observation: its layers, their activations, and the tree that it searches."""
