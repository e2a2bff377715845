"""The Recordings panel: the open run's recordings, and the criteria by which training records more."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from worldloom.runs import RecordingFilter
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, ElidedLabel, column, plain_tip, row
from worldloom_studio.editors.parts import holder, remark
from worldloom_studio.models.inspect.inspection import Source
from worldloom_studio.models.record import keeping
from worldloom_studio.models.record.criteria import keeps_any, recording_of, switch_recording
from worldloom_studio.models.record.wording import tally
from worldloom_studio.models.wording import counted, some_of
from worldloom_studio.panels.panel import BODY_MARGINS, Panel
from worldloom_studio.panels.record.browser_criteria import CriteriaPage
from worldloom_studio.panels.record.browser_filters import FilterBar
from worldloom_studio.panels.record.browser_list import RecordingList
from worldloom_studio.panels.record.thumbnails import Look, Thumbnails


class BrowserPanel(Panel):
    """The browser of recordings. It needs no episode, so recording can be switched on before any training."""

    title = "Recordings"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._shown: object = None
        self._to_play: Source | None = None
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName(self.title)
        for title in ("Recordings", "Criteria"):
            self.tabs.addTab(title)
        self.filters, self.list = FilterBar(commands), RecordingList(Thumbnails(self.studio.errands))
        self.criteria = CriteriaPage(commands)
        self._tally, self.damage = ElidedLabel("small"), remark(tone="warning")
        self._inspect = Button("Inspect", "magnify-scan")
        self._inspect.setAccessibleName("Inspect the recording")
        self._delete = Button("Move the recording to the trash", "trash-can-outline", "quiet", icon_only=True)
        self._footer = holder(row(self._tally, None, self._delete, self._inspect))

        self._sentence = remark(tone="muted")
        self._sentence.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._keep, self._train = Button("Keep this episode", "bookmark-plus-outline"), CommandButton(commands.train)
        self._switch_on, self._show_all = (
            Button("Record while training", "record-circle-outline"),
            Button("Show them all"),
        )
        offers = (self._keep, self._switch_on, self._train, self._show_all)
        self._empty = holder(layout := column(None, self._sentence, *offers, None, gap=10))
        for offer in offers:
            layout.setAlignment(offer, Qt.AlignmentFlag.AlignHCenter)
        layout = column(self.filters, self.list, self._empty, self.damage, self._footer, gap=8)
        for middle in (self.list, self._empty):
            layout.setStretchFactor(middle, 1)
        self._pages = QStackedWidget()
        for page in (holder(layout), self.criteria):
            self._pages.addWidget(page)
        self.assemble(column(self._pages, margins=BODY_MARGINS), self.tabs, None)

        for signal, slot in (
            (self.tabs.currentChanged, self.refresh),
            (self.filters.changed, self._rearranged),
            (self.list.chosen, self._play),
            (self.list.discarded, self._trash),
            (self._delete.clicked, self._trash),
            (self._inspect.clicked, self._open_in_inspect),
            (self._keep.clicked, lambda: commands.obey(partial(keeping.keep_inspected, self.studio))),
            (self._switch_on.clicked, self._record_while_training),
            (self._show_all.clicked, self._drop_filters),
        ):
            signal.connect(slot)

    def refresh(self) -> None:
        studio, shelf = self.studio, self.studio.shelf
        shelf.follow(studio.run)
        self._play_when_ready()
        self._pages.setCurrentIndex(self.tabs.currentIndex())
        if self._pages.currentWidget() is self.criteria:
            self.criteria.refresh()
            return
        if shelf.shown is not self._shown:
            self._shown = shelf.shown
            self._show_shelf()
        if not shelf.shown:
            self._explain_emptiness()
        self.list.mark_playing(studio.inspection.source.recording)
        for button in (self._inspect, self._delete):
            button.setEnabled(self.list.selected is not None)
        if shelf.run and shelf.shown and studio.engine.succeeded:
            look = Look(shelf.run, studio.theme, self.devicePixelRatioF())
            if self.list.thumbnails.want(self.list.in_view, look):
                self.list.viewport().update()

    def _show_shelf(self) -> None:
        shelf = self.studio.shelf
        self.filters.refresh()
        self.list.show_episodes(shelf.shown)
        self._tally.setText(tally(shelf))
        self.damage.setText(f"{counted(len(shelf.unreadable), 'recording')} cannot be read.")
        self.damage.setToolTip(plain_tip(some_of(shelf.unreadable, 10, "\n")))
        wanted: dict[QWidget, object] = {
            self.filters: shelf.episodes,
            self._footer: shelf.episodes,
            self.list: shelf.shown,
            self._empty: not shelf.shown,
            self.damage: shelf.unreadable,
        }
        for widget, is_wanted in wanted.items():
            widget.setVisible(bool(is_wanted))

    def _explain_emptiness(self) -> None:
        studio, shelf = self.studio, self.studio.shelf
        is_on, is_bare = keeps_any(recording_of(studio.document)), not shelf.episodes and not shelf.is_loading
        if shelf.is_loading:
            sentence = "Looking for recordings."
        elif shelf.episodes:
            sentence = "No recording passes the filters."
        elif is_on:
            sentence = "Recording is on. Episodes appear here as training keeps them, and you can keep any by hand."
        else:
            sentence = "Episodes appear here when you keep one by hand, or let training record them."
        self._sentence.setText(sentence)
        self._show_all.setVisible(bool(shelf.episodes))
        self._keep.setVisible(is_bare)
        self._keep.setEnabled(studio.inspection.subject is not None)
        self._switch_on.setVisible(is_bare and not is_on)
        self._train.setVisible(is_bare and is_on and not studio.is_training)

    def _rearranged(self) -> None:
        self.refresh()
        self.list.scrollToTop()

    def _drop_filters(self) -> None:
        self.studio.shelf.arrange(RecordingFilter(), self.studio.shelf.order)
        self._rearranged()

    def _record_while_training(self) -> None:
        self.commands.obey(partial(switch_recording, self.studio.document, True))
        self.tabs.setCurrentIndex(1)

    def _turn_to_selected(self) -> Source | None:
        """Open the selected recording for inspection, and return its source; None if nothing is selected."""
        if not (episode := self.list.selected):
            return None
        source, inspection = Source(recording=episode.record.number), self.studio.inspection
        inspection.timeline.pause()
        if source != inspection.source or not self._is_shown(source):
            self.commands.obey(partial(inspection.turn_to, source))
        return source

    def _is_shown(self, source: Source) -> bool:
        """Whether the source's own episode is being inspected, rather than a branch that the user took from it."""
        subject = self.studio.inspection.subject
        return subject is not None and subject.source == source and subject.fork is None

    def _play(self) -> None:
        self._to_play = self._turn_to_selected()
        self._play_when_ready()

    def _play_when_ready(self) -> None:
        inspection = self.studio.inspection
        if self._to_play != inspection.source:
            self._to_play = None
        elif self._is_shown(inspection.source):
            self._to_play = None
            if not inspection.timeline.playing:
                inspection.timeline.toggle()
            self.commands.moment_changed.emit()

    def _open_in_inspect(self) -> None:
        self._to_play = None
        if self._turn_to_selected():
            self.commands.perspective_wanted.emit("Inspect")

    def _trash(self) -> None:
        if episode := self.list.selected:
            self.commands.obey(partial(keeping.trash, self.studio, episode))
