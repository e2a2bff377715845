"""The Activations view: one layer's outputs now and over the episode, its dead units, and where a unit peaks."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QBoxLayout, QSizePolicy

from worldloom.analysis.activations import LayerActivations
from worldloom.analysis.episodes import Moment
from worldloom.analysis.network.reader import ActivationReader
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.inspect.network import units
from worldloom_studio.models.inspect.network.activations import ActivationsModel
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.render.colormap import color_limit
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.network.activation_maps import (
    ColorScaleHeading,
    EpisodeHeatMap,
    LayerListWidget,
    UnitGrid,
)
from worldloom_studio.ui.inspect.network.heat_map import HeatMapMatrix
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, hbox, vbox

_PEAK_COUNT = 5


class ActivationsView(InspectView):
    def __init__(self, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(inspection, inspect_commands)
        self.activity: LayerActivations | None = None
        self._activities: list[LayerActivations] = []
        self._job: Job[dict[str, LayerActivations] | None] | None = None
        self._peaks: list[int] = []
        self.layers, self.unit_grid, self.episode_map = LayerListWidget(), UnitGrid(), EpisodeHeatMap()
        self.layers.currentRowChanged.connect(self._show_layer)
        self.unit_grid.unit_selected.connect(self._select_unit)
        self.episode_map.clicked.connect(self._on_cell_clicked)
        self._heading, self.note = ColorScaleHeading("NOW"), ElidedLabel("small")
        self._peak_buttons = [Button("", tone="offer") for _ in range(_PEAK_COUNT)]
        for rank, button in enumerate(self._peak_buttons):
            button.clicked.connect(partial(self._seek_peak, rank))
            button.setMinimumWidth(1)
            button.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            button.hide()
        maps = vbox(self._heading, self.unit_grid, ColorScaleHeading("ACROSS THE EPISODE"), self.episode_map, spacing=3)
        maps.setStretch(1, 2)
        maps.setStretch(3, 3)
        body, footer = hbox(self.layers, spacing=10), hbox(self.note, *self._peak_buttons, None, spacing=2)
        body.addLayout(maps, 1)
        footer.addStrut(24)
        self.setLayout(layout := QBoxLayout(QBoxLayout.Direction.TopToBottom))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(body, 1)
        layout.addLayout(footer)

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        self._job = self.inspection.start_job(units.measure_activity(inspected.episode))
        self._reader = ActivationReader(inspected.episode.policy)
        self._model = ActivationsModel(self.inspection, self._reader)
        self._step_labels = [str(moment.scene.step) for moment in inspected.episode.moments]
        self._activities, self.activity, self.unit_grid.unit = [], None, None
        self._show_unit()

    def on_moment_changed(self, moment: Moment) -> None:
        if self.activity:
            self.episode_map.set_playhead(
                int(np.searchsorted(self.activity.moment_indices, self.inspection.timeline.index, "right")) - 1
            )

    def refresh(self) -> None:
        super().refresh()
        if (job := self._job) and job.done and not (job.latest or job.error):
            self._inspected = None  # It was cancelled for another episode, which may never come.
        elif job and job.done:
            self._job, self._activities = None, list((job.latest or {}).values())
            self.layers.set_layers([(layer.hidden.name, units.health_text(layer)) for layer in self._activities])
            self._show_layer(self.layers.currentRow())
        if self.activity and self._model.sync(self.inspection.moment):
            self.unit_grid.set_values(self._model.values[self.activity.hidden.key])

    def _show_layer(self, index: int) -> None:
        if not 0 <= index < len(self._activities):
            return
        activity = self.activity = self._activities[index]
        limit, names = color_limit(activity.values), [str(unit + 1) for unit in range(activity.hidden.units)]
        self.episode_map.set_matrix(
            HeatMapMatrix(activity.values.T, limit, names, [self._step_labels[at] for at in activity.moment_indices])
        )
        self._heading.set_limit(limit)
        self.unit_grid.set_layer(activity, limit, self._model.values.get(activity.hidden.key))
        self.on_moment_changed(self.inspection.moment)
        self._show_unit()

    def _on_cell_clicked(self, unit: int, column_index: int) -> None:
        if self.activity and column_index >= 0:
            self.seek(int(self.activity.moment_indices[column_index]))
        else:
            self._select_unit(unit)

    def _select_unit(self, unit: int) -> None:
        if not self.activity:
            return
        self.unit_grid.unit = unit
        self._show_unit()
        if self._has_map:
            self.inspection.overlay = units.unit_overlay(self._reader, self.activity.hidden, unit)
            self.inspect_commands.moment_changed.emit()

    @property
    def _has_map(self) -> bool:
        return bool(self.inspection.moment.scene.position)

    def _show_unit(self) -> None:
        activity, unit = self.activity, self.unit_grid.unit
        self._peaks = activity.peaks(unit, _PEAK_COUNT) if activity and unit is not None else []
        self.episode_map.set_unit(unit)
        self.unit_grid.update()
        if not activity:
            self.note.setText("Reading the layers across the episode…")
        elif unit is None:
            self.note.setText(f"Click a unit to see {'where and when' if self._has_map else 'when'} it fires.")
        else:
            name = units.unit_name(activity.hidden, unit).capitalize()
            self.note.setText(f"{name} peaks at step" if self._peaks else f"{name} never rises from 0 in this episode.")
        for rank, button in enumerate(self._peak_buttons):
            button.setVisible(rank < len(self._peaks))
            if rank < len(self._peaks):
                button.set_label(step := self._step_labels[self._peaks[rank]])
                button.setAccessibleName(f"Peak at step {step}")

    def _seek_peak(self, rank: int) -> None:
        self.seek(self._peaks[rank])
