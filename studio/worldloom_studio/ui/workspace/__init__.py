"""The commands and widgets that any view of the open pack may use: files, edits and navigation."""
