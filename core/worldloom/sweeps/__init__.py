"""Hyperparameter sweeps: grid search, random search and population-based training, on local processes or on Ray.

Only the workers import torch, apart from the checks of a GPU and of what a population varies.
"""

from worldloom.sweeps.axes import SweepAxis, parse_axis
from worldloom.sweeps.results import SettingResult, metric_for_score, setting_results, write_results
from worldloom.sweeps.scheduler import run_sweep
from worldloom.sweeps.spec import SCORE_METRICS, ScoreMetric, SweepRun, SweepSpec
from worldloom.sweeps.sweep import Sweep, is_sweep

__all__ = [
    "SCORE_METRICS",
    "ScoreMetric",
    "SettingResult",
    "Sweep",
    "SweepAxis",
    "SweepRun",
    "SweepSpec",
    "is_sweep",
    "metric_for_score",
    "parse_axis",
    "run_sweep",
    "setting_results",
    "write_results",
]
