"""What a tree search and its learned model made of an episode's moves."""
