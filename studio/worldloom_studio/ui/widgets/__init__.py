"""General widgets, which know nothing of any feature."""
