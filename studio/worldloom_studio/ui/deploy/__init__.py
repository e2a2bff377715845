"""The commands that export a trained policy."""
