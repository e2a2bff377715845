"""The commands that make, check, edit and share packs."""
