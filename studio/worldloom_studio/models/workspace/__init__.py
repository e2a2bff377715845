"""The open pack: its text, undo history and recovery copy, and the user's preferences."""
