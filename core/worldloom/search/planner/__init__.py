"""The planner: a tuned heuristic with rollout lookahead, which plays any town. Importing it loads numba."""

from worldloom.search.planner.planner import Goal, Planner
from worldloom.search.planner.tuning import tune, tuned

__all__ = ["Goal", "Planner", "tune", "tuned"]
