"""Gymnasium environments as packs."""
