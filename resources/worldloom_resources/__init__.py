"""Bundled universes, themes, fonts and icons."""
