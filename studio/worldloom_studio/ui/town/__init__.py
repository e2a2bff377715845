"""The editors of a town, and its doctor."""
