"""Choosing actions by looking ahead in a simulator."""
