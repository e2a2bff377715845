"""The Sweep tool: many runs of the open universe, as a table and as curves."""

from worldloom_studio.ui.sweeps.dialog import SweepDialog

__all__ = ["SweepDialog"]
