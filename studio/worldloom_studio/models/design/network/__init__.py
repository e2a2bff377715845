"""What the Network tab shows, and its edits."""
