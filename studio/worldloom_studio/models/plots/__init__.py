"""Curves and charts as plain data."""
