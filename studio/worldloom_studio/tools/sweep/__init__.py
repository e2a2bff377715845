"""The Sweep tool: many runs of the open universe, as a table and as curves."""

from worldloom_studio.tools.sweep.dialog import SweepTool

__all__ = ["SweepTool"]
