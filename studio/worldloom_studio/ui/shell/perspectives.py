"""The perspectives: the default dock layouts of the panels. To add a panel or a perspective, list it here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from worldloom_studio.models.inspect.inspection import inspection_status
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.train.status import machine_status, pack_status
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.design.inspector import InspectorPanel
from worldloom_studio.ui.design.outline import OutlinePanel
from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.film.export_panel import ExportPanel
from worldloom_studio.ui.inspect import panels
from worldloom_studio.ui.record.browser import BrowserPanel
from worldloom_studio.ui.record.player_panel import PlayerPanel
from worldloom_studio.ui.runs.panel import RunsPanel
from worldloom_studio.ui.shell.reports import ReportsPanel
from worldloom_studio.ui.train.curriculum import CurriculumPanel
from worldloom_studio.ui.train.curves import CurvesPanel
from worldloom_studio.ui.train.endings import EndingsPanel
from worldloom_studio.ui.train.reward_terms import RewardTermsPanel
from worldloom_studio.ui.train.world_panel import WorldPanel
from worldloom_studio.ui.widgets.panel import Panel


@dataclass(frozen=True)
class DockColumn:
    """A column of docked panels in a perspective."""

    width: int
    """The width, as a percentage of the window's."""
    heights: Mapping[type[Panel], int]
    """Each panel's height as a percentage of the window's, from top to bottom."""


@dataclass(frozen=True)
class Perspective:
    """A named arrangement of panels, such as Design or Train."""

    name: str
    columns: tuple[DockColumn, ...]
    status_text: Callable[[Studio], str]
    """Returns the text for the status bar."""
    footer: Mapping[type[Panel], int] = field(default_factory=dict)
    """The panels of a row below the columns, with their widths in percent. The row takes the remaining height."""


PERSPECTIVES = (
    Perspective(
        "Design",
        (
            DockColumn(15, {OutlinePanel: 100}),
            DockColumn(55, {EditorsPanel: 70, ReportsPanel: 30}),
            DockColumn(30, {InspectorPanel: 62, TextPanel: 38}),
        ),
        lambda studio: pack_status(studio.workspace),
    ),
    Perspective(
        "Train",
        (
            DockColumn(17, {RunsPanel: 48, CurriculumPanel: 52}),
            DockColumn(53, {WorldPanel: 100}),
            DockColumn(30, {CurvesPanel: 41, EndingsPanel: 27, RewardTermsPanel: 32}),
        ),
        lambda studio: machine_status(studio.training),
    ),
    Perspective(
        "Inspect",
        (
            DockColumn(38, {panels.InspectWorldPanel: 62}),
            DockColumn(38, {panels.BrainPanel: 62}),
            DockColumn(24, {panels.DecisionPanel: 62}),
        ),
        lambda studio: inspection_status(studio.inspection),
        footer={panels.TimelinePanel: 72, panels.FatePanel: 28},
    ),
    Perspective(
        "Record",
        (
            DockColumn(27, {BrowserPanel: 100}),
            DockColumn(45, {PlayerPanel: 100}),
            DockColumn(28, {ExportPanel: 100}),
        ),
        lambda studio: inspection_status(studio.inspection),
    ),
)
