"""The tabs of the Design perspective, in order."""

from worldloom_studio.editors.actions import ActionsEditor
from worldloom_studio.editors.curriculum import CurriculumEditor
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.environment import EnvironmentEditor
from worldloom_studio.editors.map import MapEditor
from worldloom_studio.editors.meters import MetersEditor
from worldloom_studio.editors.network import NetworkEditor
from worldloom_studio.editors.play import PlayEditor
from worldloom_studio.editors.reward import RewardEditor
from worldloom_studio.editors.text import TextEditor

EDITORS: tuple[type[Editor], ...] = (
    MapEditor,
    EnvironmentEditor,
    MetersEditor,
    RewardEditor,
    CurriculumEditor,
    NetworkEditor,
    ActionsEditor,
    TextEditor,
    PlayEditor,
)
