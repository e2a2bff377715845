"""What the editors of a town show, and their edits."""
