"""The Recordings panel: the open run's recordings, and the criteria by which training records more."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabBar, QWidget

from worldloom.runs import RecordingFilter
from worldloom.runs.recordings import RecordingOrder
from worldloom_studio.models.formatting import join_truncated, pluralise
from worldloom_studio.models.inspect.inspection import EpisodeSource, InspectionModel
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.record.actions import RecordingActions
from worldloom_studio.models.record.criteria import recording_of, records_anything, set_recording_enabled
from worldloom_studio.models.record.formatting import ORDER_LABELS, count_text, filter_choices, parse_return
from worldloom_studio.models.record.recording_list import RecordingList
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.record.browser_criteria import CriteriaPage
from worldloom_studio.ui.record.browser_list import RecordingListView
from worldloom_studio.ui.record.thumbnails import ThumbnailCache, ThumbnailStyle
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import (
    Button,
    CommandButton,
    ElidedLabel,
    Label,
    Picker,
    hbox,
    plain_tooltip,
    vbox,
)
from worldloom_studio.ui.widgets.editor_widgets import ValueField, container, wrapped_label
from worldloom_studio.ui.widgets.panel import BODY_MARGINS, Panel
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation


class RecordingFilterBar(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace, recordings: RecordingList) -> None:
        super().__init__()
        self._workspace = workspace
        self._recordings = recordings
        self._pickers = {field: Picker(f"Filter by {field}") for field in ("stage", "reason", "ending")}
        self._order_picker = Picker("Order")
        self.bounds = {"least_return": ValueField("Least return"), "most_return": ValueField("Most return")}
        for field, picker in self._pickers.items():
            picker.picked.connect(partial(self._set_filter, field))
        for field, bound in self.bounds.items():
            bound.committed.connect(partial(self._set_bound, field))
        self._order_picker.picked.connect(self._set_order)
        stage, reason, ending, order = pickers = (*self._pickers.values(), self._order_picker)
        for picker in pickers:
            picker.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        minimum, maximum = self.bounds.values()
        self.setLayout(layout := vbox())
        layout.addLayout(hbox(stage, reason))
        layout.addLayout(hbox(ending, order))
        layout.addLayout(hbox(Label("Return from", "muted"), minimum, Label("to", "muted"), maximum))

    def refresh(self) -> None:
        recordings = self._recordings
        for field, options in filter_choices(recordings).items():
            self._pickers[field].set_choices(options, getattr(recordings.filter, field))
        self._order_picker.set_choices(ORDER_LABELS, recordings.order)
        for field, bound in self.bounds.items():
            value = getattr(recordings.filter, field)
            bound.set_value("" if value is None else f"{value:.12g}", "any")

    def _set_filter(self, field: str, value: object) -> None:
        self._recordings.update_filter(**{field: value})
        self.changed.emit()

    def _set_bound(self, field: str, text: str) -> None:
        self._workspace.execute(lambda: self._set_filter(field, parse_return(text)))
        self.refresh()

    def _set_order(self, order: RecordingOrder) -> None:
        self._recordings.set_filter_and_order(self._recordings.filter, order)
        self.changed.emit()


class BrowserPanel(Panel):
    """The browser of recordings. It needs no episode, so recording can be switched on before any training."""

    title = "Recordings"

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        jobs: JobManager,
        training: TrainingModel,
        inspection: InspectionModel,
        recordings: RecordingList,
        recording_actions: RecordingActions,
        edit_commands: EditCommands,
        navigation: Navigation,
        train_commands: TrainCommands,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__()
        self._workspace, self._engine, self._training, self._inspection = workspace, engine, training, inspection
        self._recordings, self._recording_actions, self._navigation = recordings, recording_actions, navigation
        self._inspect_commands = inspect_commands
        self._shown_state: object = None
        self._pending_source: EpisodeSource | None = None
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName(self.title)
        for title in ("Recordings", "Criteria"):
            self.tabs.addTab(title)
        self.filters, self.list = RecordingFilterBar(workspace, recordings), RecordingListView(ThumbnailCache(jobs))
        self.criteria = CriteriaPage(workspace, edit_commands, navigation)
        self._count_label, self.unreadable_label = ElidedLabel("small"), wrapped_label(tone="warning")
        self._inspect_button = Button("Inspect", "magnify-scan")
        self._inspect_button.setAccessibleName("Inspect the recording")
        self._delete_button = Button("Move the recording to the trash", "trash-can-outline", "quiet", icon_only=True)
        self._footer = container(hbox(self._count_label, None, self._delete_button, self._inspect_button))

        self._message = wrapped_label(tone="muted")
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._keep_button, self._train_button = (
            Button("Keep this episode", "bookmark-plus-outline"),
            CommandButton(train_commands.train),
        )
        self._record_button, self._clear_filters_button = (
            Button("Record while training", "record-circle-outline"),
            Button("Show them all"),
        )
        buttons = (self._keep_button, self._record_button, self._train_button, self._clear_filters_button)
        self._placeholder = container(layout := vbox(None, self._message, *buttons, None, spacing=10))
        for button in buttons:
            layout.setAlignment(button, Qt.AlignmentFlag.AlignHCenter)
        layout = vbox(self.filters, self.list, self._placeholder, self.unreadable_label, self._footer, spacing=8)
        for middle in (self.list, self._placeholder):
            layout.setStretchFactor(middle, 1)
        self._pages = QStackedWidget()
        for page in (container(layout), self.criteria):
            self._pages.addWidget(page)
        self.set_body(vbox(self._pages, margins=BODY_MARGINS), self.tabs, None)

        for signal, slot in (
            (self.tabs.currentChanged, self.refresh),
            (self.filters.changed, self._on_filters_changed),
            (self.list.play_requested, self._play),
            (self.list.delete_requested, self._trash),
            (self._delete_button.clicked, self._trash),
            (self._inspect_button.clicked, self._open_in_inspect),
            (self._keep_button.clicked, lambda: workspace.execute(recording_actions.save_inspected_episode)),
            (self._record_button.clicked, self._record_while_training),
            (self._clear_filters_button.clicked, self._clear_filters),
        ):
            signal.connect(slot)

    def refresh(self) -> None:
        recordings = self._recordings
        recordings.sync(self._training.run)
        self._play_when_ready()
        self._pages.setCurrentIndex(self.tabs.currentIndex())
        if self._pages.currentWidget() is self.criteria:
            self.criteria.refresh()
            return
        if recordings.shown is not self._shown_state:
            self._shown_state = recordings.shown
            self._show_recordings()
        if not recordings.shown:
            self._show_placeholder()
        self.list.set_playing(self._inspection.source.recording)
        for button in (self._inspect_button, self._delete_button):
            button.setEnabled(self.list.selected is not None)
        if recordings.run and recordings.shown and self._engine.succeeded:
            style = ThumbnailStyle(recordings.run, self._workspace.theme, self.devicePixelRatioF())
            if self.list.thumbnails.request(self.list.visible_episodes, style):
                self.list.viewport().update()

    def _show_recordings(self) -> None:
        recordings = self._recordings
        self.filters.refresh()
        self.list.set_episodes(recordings.shown)
        self._count_label.setText(count_text(recordings))
        self.unreadable_label.setText(f"{pluralise(len(recordings.unreadable), 'recording')} cannot be read.")
        self.unreadable_label.setToolTip(plain_tooltip(join_truncated(recordings.unreadable, 10, "\n")))
        visibility: dict[QWidget, object] = {
            self.filters: recordings.episodes,
            self._footer: recordings.episodes,
            self.list: recordings.shown,
            self._placeholder: not recordings.shown,
            self.unreadable_label: recordings.unreadable,
        }
        for widget, is_visible in visibility.items():
            widget.setVisible(bool(is_visible))

    def _show_placeholder(self) -> None:
        recordings = self._recordings
        is_recording, has_none = (
            records_anything(recording_of(self._workspace.document)),
            not recordings.episodes and not recordings.is_loading,
        )
        if recordings.is_loading:
            message = "Looking for recordings."
        elif recordings.episodes:
            message = "No recording passes the filters."
        elif is_recording:
            message = "Recording is on. Episodes appear here as training keeps them, and you can keep any by hand."
        else:
            message = "Episodes appear here when you keep one by hand, or let training record them."
        self._message.setText(message)
        self._clear_filters_button.setVisible(bool(recordings.episodes))
        self._keep_button.setVisible(has_none)
        self._keep_button.setEnabled(self._inspection.inspected is not None)
        self._record_button.setVisible(has_none and not is_recording)
        self._train_button.setVisible(has_none and is_recording and not self._training.is_training)

    def _on_filters_changed(self) -> None:
        self.refresh()
        self.list.scrollToTop()

    def _clear_filters(self) -> None:
        self._recordings.set_filter_and_order(RecordingFilter(), self._recordings.order)
        self._on_filters_changed()

    def _record_while_training(self) -> None:
        self._workspace.execute(partial(set_recording_enabled, self._workspace.document, True))
        self.tabs.setCurrentIndex(1)

    def _open_selected(self) -> EpisodeSource | None:
        """Open the selected recording for inspection, and return its source; None if nothing is selected."""
        if not (episode := self.list.selected):
            return None
        source, inspection = EpisodeSource(recording=episode.record.number), self._inspection
        inspection.timeline.pause()
        if source != inspection.source or not self._is_shown(source):
            self._workspace.execute(partial(inspection.set_source, source))
        return source

    def _is_shown(self, source: EpisodeSource) -> bool:
        """Whether the source's own episode is being inspected, rather than a branch that the user took from it."""
        inspected = self._inspection.inspected
        return inspected is not None and inspected.source == source and inspected.takeover_step is None

    def _play(self) -> None:
        self._pending_source = self._open_selected()
        self._play_when_ready()

    def _play_when_ready(self) -> None:
        inspection = self._inspection
        if self._pending_source != inspection.source:
            self._pending_source = None
        elif self._is_shown(inspection.source):
            self._pending_source = None
            if not inspection.timeline.playing:
                inspection.timeline.toggle()
            self._inspect_commands.moment_changed.emit()

    def _open_in_inspect(self) -> None:
        self._pending_source = None
        if self._open_selected():
            self._navigation.perspective_requested.emit("Inspect")

    def _trash(self) -> None:
        if episode := self.list.selected:
            self._workspace.execute(partial(self._recording_actions.trash, episode))
