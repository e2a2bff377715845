"""Paint a town: its ground, its affordances and its agent, on any substrate."""
