"""Imitation learning, from the teacher and from demonstrations."""
