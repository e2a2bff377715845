"""Search and planning: Monte Carlo tree search, and a rollout planner for towns."""
