"""The welcome page: buttons to create or open a pack, recent packs and runs, and the gallery."""

from collections.abc import Sequence
from functools import partial
from os.path import isdir
from pathlib import Path

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QListWidgetItem, QPushButton, QScrollArea, QSizePolicy, QWidget

from worldloom.universe.source import BUNDLED
from worldloom.worlds.scene import Scene
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, Label, column, icon, row
from worldloom_studio.menus import copy_menu
from worldloom_studio.models import gallery
from worldloom_studio.models.folders import shortened
from worldloom_studio.models.job import Job
from worldloom_studio.models.outlook import Outlook
from worldloom_studio.models.wording import compact, dotted
from worldloom_studio.noted_list import ROW_HEIGHT, NotedList
from worldloom_studio.render import Frame, Renderer
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK, Theme

_CARD_WIDTH = 224
_GAP = 12
_PICTURE_HEIGHT = 140
"""The renderer leaves the status line out of a picture no taller than this."""
_MOST_RECENT = 6
_CLOSE = Outlook(distance=4.2, aids=frozenset())


class WelcomePage(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        self._drawing: Job[dict[str, list[Scene]]] | None = None
        self._listed: object = None
        self.cards = {name: _Card(name, description) for name, description in gallery.descriptions().items()}
        for name, card in self.cards.items():
            card.clicked.connect(partial(self._open_bundled, name))
        self.packs = _Recent(commands, "Recent packs", "The packs that you open or save appear here.")
        self.runs = _Recent(commands, "Recent runs", "Train a universe, and its run appears here.")
        copier = Button("New as a copy of…", "content-copy", "way")
        copier.setMenu(copy_menu(copier, commands))
        ways = (commands.open_pack, commands.open_zip, commands.browse_runs, commands.open_gym)
        begin = column(
            Label("Begin", "name"),
            *(4, CommandButton(commands.new_universe, "way"), copier),
            *(CommandButton(command, "way") for command in ways),
            *(10, self.packs, 10, self.runs, None),
            Label("Drop a folder or a zip file here to open it.", "small"),
            margins=(18, 16, 14, 14),
            gap=2,
        )
        shelf = QScrollArea(widgetResizable=True)
        shelf.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        shelf.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        shelf.setWidget(_Grid(list(self.cards.values())))
        lead = Label("Each universe teaches one thing. Open one and press Train, or change it in Design.", "muted")
        left, right = QFrame(), QFrame()
        for sheet in (left, right):
            sheet.setObjectName("sheet")
        left.setFixedWidth(310)
        left.setLayout(begin)
        right.setLayout(column(Label("Gallery", "name"), lead, 6, shelf, margins=(18, 16, 12, 14), gap=4))
        self.setLayout(row(left, right, gap=8))

    def refresh(self) -> None:
        studio = self._studio
        if not self._drawing and studio.engine.succeeded:
            self._drawing = studio.errands.add(Job(gallery.previews(list(self.cards))))
        for name, scenes in ((self._drawing and self._drawing.latest) or {}).items():
            self.cards[name].show_scenes(scenes)
        packs, runs = studio.memory.preferences.recent_packs, studio.run_list.entries[:_MOST_RECENT]
        if (packs, runs) != self._listed:
            self._listed = packs, runs
            present = filter(isdir, packs)  # Path.is_dir raises where a folder may not be read.
            self.packs.offer({folder: shortened(folder.parent) for folder in present})
            self.runs.offer(
                {each.run.path: dotted(each.run.manifest.method, f"{compact(each.steps)} steps") for each in runs}
            )

    def _open_bundled(self, name: str) -> None:
        self._commands.open(BUNDLED / name)


class _Recent(QWidget):
    def __init__(self, commands: Commands, title: str, promise: str) -> None:
        super().__init__()
        self._commands = commands
        self._folders: list[Path] = []
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.list, self._promise = NotedList(title), Label(promise, "small")
        self.list.itemClicked.connect(self._open)
        self.list.itemActivated.connect(self._open)
        self.setLayout(column(Label(title, "title"), self._promise, self.list, gap=4))

    def offer(self, notes: dict[Path, str]) -> None:
        self._folders = list(notes)[:_MOST_RECENT]
        self.list.show_rows((folder.name, notes[folder]) for folder in self._folders)
        self.list.setMaximumHeight(ROW_HEIGHT * len(self._folders))
        self.list.setVisible(bool(notes))
        self._promise.setVisible(not notes)

    def _open(self, item: QListWidgetItem) -> None:
        if self.isVisible():  # On some systems one click both clicks and activates.
            self._commands.open(self._folders[self.list.row(item)])


class _Grid(QWidget):
    """A grid that puts as many cards in a row as fit."""

    def __init__(self, cards: Sequence[QWidget]) -> None:
        super().__init__()
        self._cards, self._columns = cards, 0
        self._grid = QGridLayout(self)
        self._grid.setSpacing(_GAP)
        self._grid.setContentsMargins(0, 0, 6, 0)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._arrange(1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(max(1, self.width() // (_CARD_WIDTH + _GAP)))

    def _arrange(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            for number, card in enumerate(self._cards):
                self._grid.addWidget(card, *divmod(number, columns))


class _Card(QPushButton):
    """A button with a bundled universe's thumbnail, name and description."""

    def __init__(self, name: str, description: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAccessibleDescription(description)
        self.scene: Scene | None = None
        self._scenes: list[Scene] | None = None
        self._clock = QTimer(self)
        self._clock.timeout.connect(self._play_on)
        self._renderer = Renderer(DARK)
        self.setProperty("tone", "card")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def restyle(self, theme: Theme) -> None:
        self._renderer = Renderer(theme)

    def show_scenes(self, scenes: list[Scene]) -> None:
        """Set the thumbnail's scenes. If there are several, they play in a loop."""
        if scenes is not self._scenes:
            self._scenes, self.scene = scenes, next(iter(scenes), None)
            self.update()
            if scenes[1:]:
                self._clock.start(round(1000 / scenes[0].pace))

    def _play_on(self) -> None:
        if self.scene and self._scenes and not self.visibleRegion().isEmpty():
            self.scene = self._scenes[(self.scene.step + 1) % len(self._scenes)]
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme, picture = self._renderer.theme, QRect(12, 14, self.width() - 24, _PICTURE_HEIGHT)
        with QPainter(self) as painter:
            if self.scene:
                self._renderer.paint(painter, picture, Frame(self.scene, outlook=_CLOSE))
            else:
                icon("timer-sand" if self._scenes is None else "download-outline", theme.line).paint(
                    painter, picture.adjusted(0, 50, 0, -50)
                )
            words = self.rect().adjusted(14, picture.bottom() + 12, -12, -6)
            painter.setFont(ui_font(14, bold=True))
            painter.setPen(QColor(theme.text))
            painter.drawText(words, Qt.AlignmentFlag.AlignLeft, self.accessibleName())
            painter.setFont(ui_font(12))
            painter.setPen(QColor(theme.muted))
            painter.drawText(words.adjusted(0, 22, 0, 0), Qt.TextFlag.TextWordWrap, self.accessibleDescription())
