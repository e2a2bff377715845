"""The Board and Tiles tabs: a form for a game's rules, beside a preview of the board."""

from typing import Any

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Label, Picker, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.parts import holder, scrolling
from worldloom_studio.models import game_rules
from worldloom_studio.panels.scene_view import SceneView
from worldloom_studio.render import Frame


class RulesEditor(Editor):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.form, self.view = KeyedForm(commands), SceneView()
        self._side = column(self.form, None, margins=(0, 4, 6, 0), gap=10)
        body = row(margins=(4, 4, 0, 0), gap=12)
        body.addWidget(scrolling(holder(self._side)), 1)
        body.addWidget(self.view, 1)
        self.setLayout(body)

    def show_pack(self, pack: Any) -> None:
        rules = getattr(pack, self.stems[0])
        self.form.show_keys(self.stems, game_rules.keys_that_count(pack, rules))
        self.view.show_frame(Frame(game_rules.sample_scene(rules), has_status=False))


class TilesEditor(RulesEditor):
    title = "Tiles"
    stems = ("tiles",)


class BoardEditor(RulesEditor):
    title = "Board"
    stems = ("board",)

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.classics = Picker("Known game")
        self.classics.picked.connect(lambda name: self.attempt(lambda: game_rules.choose_classic(self.document, name)))
        self._side.insertLayout(0, row(Label("Game", "muted"), self.classics, None))

    def show_pack(self, pack: Any) -> None:
        super().show_pack(pack)
        classic = game_rules.classic_of(pack.board)
        self.classics.offer({name: name for name in game_rules.CLASSICS}, classic, classic or "Your own")
