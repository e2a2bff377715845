"""The Inspector panel: a form for the selected part of the pack."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, column
from worldloom_studio.editors.forms import Form
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.models.forms.pages import Subject, subject_of
from worldloom_studio.panels.panel import Panel
from worldloom_studio.panels.stale_bar import StaleBar


class InspectorPanel(Panel):
    title = "Inspector"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.subject, self._shown = Subject(), object()
        self.name, self._noun, self._about = ElidedLabel("title"), ElidedLabel("small"), remark()
        self._up = Button("", tone="tiny", icon_only=True)
        self._up.clicked.connect(self._go_up)
        self._stale, self.form = StaleBar(commands), Form(commands, ())
        self.scroller = scrolling(holder(column(self._about, self.form, None, margins=(0, 0, 2, 6), gap=8)))
        self._wanted: QWidget | None = None
        self._laid_out = QTimer(self, singleShot=True, interval=30)
        self._laid_out.timeout.connect(self._scroll)
        self.form.pointed_at.connect(self._bring_into_view)
        self.assemble(column(self._stale, self.scroller, margins=(14, 2, 4, 6)), self.name, self._noun, None, self._up)

    def refresh(self) -> None:
        document = self.studio.document
        if (state := (document, document.draft.edition, document.focus)) != self._shown:
            self._shown = state
            self._show(subject_of(document.draft.pack, document.selection))
        self.form.setEnabled(not self._stale.show_for([str(stem) for stem in self.subject.path[:1]]))
        self.form.refresh()

    def _show(self, subject: Subject) -> None:
        if subject.path != self.subject.path:
            self.scroller.verticalScrollBar().setValue(0)
        self.subject = subject
        self.name.setText(subject.title)
        self._noun.setText(subject.noun)
        self._about.setText(subject.about)
        self._about.setVisible(bool(subject.about))
        self._up.relabel("Up to what holds it" if subject.above else "Up to all the files", "arrow-up-left", "muted")
        self._up.setVisible(bool(subject.path))
        self.form.show_path(subject.path)

    def _go_up(self) -> None:
        self.commands.obey(lambda: self.studio.document.select(self.subject.above))

    def _bring_into_view(self, line: QWidget) -> None:
        self._wanted = line
        self._laid_out.start()

    def _scroll(self) -> None:
        if self._wanted in self.form.lines:
            self.scroller.ensureWidgetVisible(self._wanted, 0, 24)
