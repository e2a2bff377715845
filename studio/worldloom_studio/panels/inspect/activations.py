"""The Activations view: one layer's outputs now and over the episode, its dead units, and where a unit peaks."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QBoxLayout, QSizePolicy

from worldloom.analysis.activations import Activity, Probe
from worldloom.analysis.episodes import Moment
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, column, row
from worldloom_studio.models.inspect.brain import units
from worldloom_studio.models.inspect.brain.reading import Reading
from worldloom_studio.models.inspect.inspection import Subject
from worldloom_studio.models.job import Job
from worldloom_studio.panels.inspect.activation_maps import EpisodeMap, Heading, LayerList, UnitGrid
from worldloom_studio.panels.inspect.heat_map import Sheet
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.render.heat import limit_of

_PEAKS = 5


class ActivationsView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.activity: Activity | None = None
        self._activities: list[Activity] = []
        self._job: Job[dict[str, Activity] | None] | None = None
        self._peaks: list[int] = []
        self.layers, self.now, self.across = LayerList(), UnitGrid(), EpisodeMap()
        self.layers.currentRowChanged.connect(self._show_layer)
        self.now.chosen.connect(self._choose)
        self.across.clicked.connect(self._go_to)
        self._heading, self.note = Heading("NOW"), ElidedLabel("small")
        self._buttons = [Button("", tone="offer") for _ in range(_PEAKS)]
        for rank, button in enumerate(self._buttons):
            button.clicked.connect(partial(self._seek_peak, rank))
            button.setMinimumWidth(1)
            button.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            button.hide()
        maps = column(self._heading, self.now, Heading("ACROSS THE EPISODE"), self.across, gap=3)
        maps.setStretch(1, 2)
        maps.setStretch(3, 3)
        body, footer = row(self.layers, gap=10), row(self.note, *self._buttons, None, gap=2)
        body.addLayout(maps, 1)
        footer.addStrut(24)
        self.setLayout(layout := QBoxLayout(QBoxLayout.Direction.TopToBottom))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(body, 1)
        layout.addLayout(footer)

    def show_subject(self, subject: Subject) -> None:
        self._job = self.inspection.start(units.measure(subject.episode))
        self._probe = Probe(subject.episode.policy)
        self._reading = Reading(self.inspection, self._probe)
        self._steps = [str(moment.scene.step) for moment in subject.episode.moments]
        self._activities, self.activity, self.now.unit = [], None, None
        self._describe_unit()

    def show_moment(self, moment: Moment) -> None:
        if self.activity:
            self.across.show_playhead(
                int(np.searchsorted(self.activity.moments, self.inspection.timeline.index, "right")) - 1
            )

    def refresh(self) -> None:
        super().refresh()
        if (job := self._job) and job.done and not (job.latest or job.error):
            self._subject = None  # It was cancelled for another episode, which may never come.
        elif job and job.done:
            self._job, self._activities = None, list((job.latest or {}).values())
            self.layers.show_layers([(each.signal.name, units.health(each)) for each in self._activities])
            self._show_layer(self.layers.currentRow())
        if self.activity and self._reading.follow(self.inspection.moment):
            self.now.show_values(self._reading.values[self.activity.signal.key])

    def _show_layer(self, index: int) -> None:
        if not 0 <= index < len(self._activities):
            return
        activity = self.activity = self._activities[index]
        limit, names = limit_of(activity.values), [str(unit + 1) for unit in range(activity.signal.units)]
        self.across.show_sheet(Sheet(activity.values.T, limit, names, [self._steps[at] for at in activity.moments]))
        self._heading.show_limit(limit)
        self.now.show_layer(activity, limit, self._reading.values.get(activity.signal.key))
        self.show_moment(self.inspection.moment)
        self._describe_unit()

    def _go_to(self, unit: int, place: int) -> None:
        if self.activity and place >= 0:
            self.seek(int(self.activity.moments[place]))
        else:
            self._choose(unit)

    def _choose(self, unit: int) -> None:
        if not self.activity:
            return
        self.now.unit = unit
        self._describe_unit()
        if self._has_map:
            self.inspection.overlay = units.unit_overlay(self._probe, self.activity.signal, unit)
            self.commands.moment_changed.emit()

    @property
    def _has_map(self) -> bool:
        return bool(self.inspection.moment.scene.position)

    def _describe_unit(self) -> None:
        activity, unit = self.activity, self.now.unit
        self._peaks = activity.peaks(unit, _PEAKS) if activity and unit is not None else []
        self.across.show_unit(unit)
        self.now.update()
        if not activity:
            self.note.setText("Reading the layers across the episode…")
        elif unit is None:
            self.note.setText(f"Click a unit to see {'where and when' if self._has_map else 'when'} it fires.")
        else:
            name = units.unit_name(activity.signal, unit).capitalize()
            self.note.setText(f"{name} peaks at step" if self._peaks else f"{name} never rises from 0 in this episode.")
        for rank, button in enumerate(self._buttons):
            button.setVisible(rank < len(self._peaks))
            if rank < len(self._peaks):
                button.relabel(step := self._steps[self._peaks[rank]])
                button.setAccessibleName(f"Peak at step {step}")

    def _seek_peak(self, rank: int) -> None:
        self.seek(self._peaks[rank])
