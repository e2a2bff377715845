"""Batches of games behind the World protocol."""
