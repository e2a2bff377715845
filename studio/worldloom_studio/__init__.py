"""What people touch: the command line, the window and the renderer."""
