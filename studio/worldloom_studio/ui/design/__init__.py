"""The Design perspective: the panels and editors that every kind of pack shares."""
