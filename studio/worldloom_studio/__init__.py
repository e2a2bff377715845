"""Worldloom's user interface: the command line, the window and the renderer."""
