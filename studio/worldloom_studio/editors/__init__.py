"""Widgets that change the text of a pack."""
