"""The Map editor without its widgets: a layout is read from the pack, changed as a value, and written back."""
