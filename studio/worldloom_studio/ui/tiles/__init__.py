"""The editor of a game of sliding tiles."""
