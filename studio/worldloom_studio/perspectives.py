"""The perspectives: the default dock layouts of the panels. To add a panel or a perspective, list it here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from worldloom_studio.models.status import inspected, machine_state, pack_state
from worldloom_studio.models.studio import Studio
from worldloom_studio.panels.curriculum import CurriculumPanel
from worldloom_studio.panels.curves import CurvesPanel
from worldloom_studio.panels.editors import EditorsPanel
from worldloom_studio.panels.endings import EndingsPanel
from worldloom_studio.panels.inspect import panels as looking
from worldloom_studio.panels.inspector import InspectorPanel
from worldloom_studio.panels.outline import OutlinePanel
from worldloom_studio.panels.panel import Panel
from worldloom_studio.panels.record.browser import BrowserPanel
from worldloom_studio.panels.reports import ReportsPanel
from worldloom_studio.panels.reward_terms import RewardTermsPanel
from worldloom_studio.panels.runs import RunsPanel
from worldloom_studio.panels.text import TextPanel
from worldloom_studio.panels.world import WorldPanel


@dataclass(frozen=True)
class Column:
    """A column of docked panels in a perspective."""

    width: int
    """The width, as a percentage of the window's."""
    heights: Mapping[type[Panel], int]
    """Each panel's height as a percentage of the window's, from top to bottom."""


@dataclass(frozen=True)
class Perspective:
    """A named arrangement of panels, such as Design or Train."""

    name: str
    columns: tuple[Column, ...]
    status: Callable[[Studio], str]
    """Returns the text for the status bar."""
    footer: Mapping[type[Panel], int] = field(default_factory=dict)
    """The panels of a row below the columns, with their widths in percent. The row takes the remaining height."""


PERSPECTIVES = (
    Perspective(
        "Design",
        (
            Column(15, {OutlinePanel: 100}),
            Column(55, {EditorsPanel: 70, ReportsPanel: 30}),
            Column(30, {InspectorPanel: 62, TextPanel: 38}),
        ),
        pack_state,
    ),
    Perspective(
        "Train",
        (
            Column(17, {RunsPanel: 48, CurriculumPanel: 52}),
            Column(53, {WorldPanel: 100}),
            Column(30, {CurvesPanel: 41, EndingsPanel: 27, RewardTermsPanel: 32}),
        ),
        machine_state,
    ),
    Perspective(
        "Inspect",
        (
            Column(38, {looking.StagePanel: 62}),
            Column(38, {looking.BrainPanel: 62}),
            Column(24, {looking.DecisionPanel: 62}),
        ),
        inspected,
        footer={looking.TimelinePanel: 72, looking.FatePanel: 28},
    ),
    Perspective(
        "Record",
        (
            Column(27, {BrowserPanel: 100}),
            Column(45, {looking.PlayerPanel: 100}),
            Column(28, {looking.ExportPanel: 100}),
        ),
        inspected,
    ),
)
