"""Gymnasium environments behind the World protocol."""
