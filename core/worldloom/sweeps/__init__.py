"""Hyperparameter sweeps: grid search, random search and population-based training, on local processes or on Ray.

Only the workers import torch, apart from the checks of a GPU and of what a population varies.
"""

from worldloom.sweeps.axes import Axis, parse_axis
from worldloom.sweeps.conductor import conduct
from worldloom.sweeps.folder import Sweep, is_sweep
from worldloom.sweeps.plan import SCORES, Member, Plan, Score
from worldloom.sweeps.results import Row, curve_of, rows, write_results

__all__ = [
    "SCORES",
    "Axis",
    "Member",
    "Plan",
    "Row",
    "Score",
    "Sweep",
    "conduct",
    "curve_of",
    "is_sweep",
    "parse_axis",
    "rows",
    "write_results",
]
