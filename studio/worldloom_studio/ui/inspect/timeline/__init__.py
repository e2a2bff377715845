"""The timeline that drives every other view of Inspect."""
