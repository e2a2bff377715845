"""The editor tabs of the Design perspective, in order. To add an editor, list it here."""

from worldloom_studio.ui.board.match_editor import MatchEditor
from worldloom_studio.ui.design.curriculum import CurriculumEditor
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.network import NetworkEditor
from worldloom_studio.ui.design.reward import RewardEditor
from worldloom_studio.ui.design.text import TextEditor
from worldloom_studio.ui.games.rules_editor import BoardEditor, TilesEditor
from worldloom_studio.ui.gym.environment_editor import EnvironmentEditor
from worldloom_studio.ui.play import PlayEditor
from worldloom_studio.ui.ragdoll.actions_editor import RagdollActionsEditor
from worldloom_studio.ui.ragdoll.body_editor import BodyEditor
from worldloom_studio.ui.ragdoll.teacher_editor import TeacherEditor
from worldloom_studio.ui.town.actions import TownActionsEditor
from worldloom_studio.ui.town.doctor.balance import BalanceEditor
from worldloom_studio.ui.town.doctor.report import FindingsEditor
from worldloom_studio.ui.town.doctor.watch import WatchEditor
from worldloom_studio.ui.town.map import MapEditor
from worldloom_studio.ui.town.meters import MetersEditor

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
    TownActionsEditor,
    RagdollActionsEditor,
    TeacherEditor,
    BalanceEditor,
    TextEditor,
    PlayEditor,
    MatchEditor,
    FindingsEditor,
    WatchEditor,
)
