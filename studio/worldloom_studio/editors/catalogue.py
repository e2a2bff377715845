"""The editor tabs of the Design perspective, in order. To add an editor, list it here."""

from worldloom_studio.editors.actions import ActionsEditor
from worldloom_studio.editors.curriculum import CurriculumEditor
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.environment import EnvironmentEditor
from worldloom_studio.editors.game_rules import BoardEditor, TilesEditor
from worldloom_studio.editors.map import MapEditor
from worldloom_studio.editors.meters import MetersEditor
from worldloom_studio.editors.network import NetworkEditor
from worldloom_studio.editors.play import PlayEditor
from worldloom_studio.editors.play.match import MatchEditor
from worldloom_studio.editors.ragdoll import BodyEditor, DrivesEditor, TeacherEditor
from worldloom_studio.editors.reward import RewardEditor
from worldloom_studio.editors.text import TextEditor
from worldloom_studio.panels.doctor.balance import BalanceEditor
from worldloom_studio.panels.doctor.report import FindingsEditor
from worldloom_studio.panels.doctor.watch import WatchEditor

EDITORS: tuple[type[Editor], ...] = (
    MapEditor,
    EnvironmentEditor,
    BoardEditor,
    TilesEditor,
    BodyEditor,
    MetersEditor,
    RewardEditor,
    CurriculumEditor,
    NetworkEditor,
    ActionsEditor,
    DrivesEditor,
    TeacherEditor,
    BalanceEditor,
    TextEditor,
    PlayEditor,
    MatchEditor,
    FindingsEditor,
    WatchEditor,
)
