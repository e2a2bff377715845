"""The planner: a tuned heuristic with rollout lookahead, which plays any town. Importing it loads numba."""

from worldloom.search.planner.planner import Planner, PlannerGoal
from worldloom.search.planner.tuning import tune, tuned

__all__ = ["Planner", "PlannerGoal", "tune", "tuned"]
