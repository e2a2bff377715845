"""Choose actions by tree search with a network, over the true simulator or a learned model."""
