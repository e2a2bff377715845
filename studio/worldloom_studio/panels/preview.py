"""The world as the text now describes it, at the start of an episode."""

from worldloom.universe import Universe
from worldloom.worlds import open_world
from worldloom_studio.commands import Commands
from worldloom_studio.controls import ElidedLabel, column
from worldloom_studio.panels.panel import BODY_MARGINS, Panel, Promise
from worldloom_studio.panels.scene_view import SceneView, explain_absent_world
from worldloom_studio.render import Frame


class PreviewPanel(Panel):
    title = "World"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._universe: Universe | None = None
        self.view = SceneView()
        self._caption = ElidedLabel(tone="warning")
        self._promise = Promise(self.view, commands.show_problems)
        self.assemble(column(self._promise, margins=BODY_MARGINS), self.heading, 4, self._caption, None)

    def refresh(self) -> None:
        checker = self.studio.checker
        is_stale = checker.universe and not checker.report.universe
        self._caption.setText("As it was before the errors" if is_stale else "")
        if not checker.universe or not self.studio.engine.succeeded:
            explain_absent_world(self._promise, self.commands)
        elif checker.universe is not self._universe:
            self._universe = checker.universe
            self.view.show_frame(Frame(open_world(checker.universe).scene()))
            self._promise.keep()
