"""Measurements of universes, runs and Worldloom itself."""
