"""The Universe panel: the outline that the pack's kind names, or else an overview of the universe."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from worldloom_studio.models.design.overview import BROKEN_PACK_OVERVIEW, overview
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.editor_stack import EditorStack
from worldloom_studio.ui.design.editor_tabs import load_editor
from worldloom_studio.ui.widgets.controls import Label, vbox
from worldloom_studio.ui.widgets.panel import Panel
from worldloom_studio.ui.widgets.view_factory import ViewFactory
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class OverviewWidget(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.sections: Mapping[str, str] = {}
        self.setAccessibleName("What the universe is made of")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)

    def set_sections(self, sections: Mapping[str, str]) -> None:
        if sections == self.sections:
            return
        self.sections, layout = sections, vbox(margins=(8, 4, 8, 0), spacing=3)
        for heading, text in sections.items():
            for label in (Label(heading.upper(), "heading"), Label(text)):
                label.setWordWrap(True)
                layout.addWidget(label)
            layout.addSpacing(10)
        layout.addStretch()
        (page := QWidget()).setLayout(layout)
        self.setWidget(page)
        page.setAutoFillBackground(False)


class OverviewOutline(Editor):
    """The default outline, which lists what the compiled universe has."""

    title = "Universe"

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.overview = OverviewWidget()
        self.setLayout(vbox(self.overview))

    def refresh(self) -> None:
        universe = self.workspace.checker.universe if self.document.draft.pack else None
        if (state := (universe, self.workspace.theme)) != self._shown_state:
            self._shown_state = state
            self.overview.set_sections(overview(universe) if universe else BROKEN_PACK_OVERVIEW)


class OutlinePanel(Panel):
    title = "Universe"

    def __init__(self, workspace: Workspace, edit_commands: EditCommands, make_view: ViewFactory) -> None:
        super().__init__()
        self._workspace, self.stack = workspace, EditorStack(workspace, make_view)
        self.set_body(vbox(self.stack, margins=(6, 0, 6, 8)))
        edit_commands.deletion_requested.connect(
            lambda path: self.outline.delete_entry(path, self.parentWidget() or self)
        )

    @property
    def outline(self) -> Editor:
        return self.stack.editor_of(self._outline_type())

    @property
    def themed_widgets(self) -> list[QWidget]:
        return [self.titleBarWidget(), self.stack.error_label, *self.stack.editors.values()]

    def refresh(self) -> None:
        self.stack.show_editor(self._outline_type())

    def _outline_type(self) -> type[Editor]:
        name = self._workspace.document.source.kind.studio_hooks.get("outline")
        return load_editor(name) if name else OverviewOutline
