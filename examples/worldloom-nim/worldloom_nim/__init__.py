"""Nim, as an example of a game for two."""
