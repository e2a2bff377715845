"""Tools that drive the studio rather than belong to its window."""
