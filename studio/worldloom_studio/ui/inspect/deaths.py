"""The Deaths view: the causes of death at each checkpoint of training."""

from collections import Counter

from PySide6.QtGui import QColor, QHideEvent

from worldloom.analysis.death_stats import DeathCount, DeathStats
from worldloom.analysis.episodes import Moment
from worldloom_studio.models.formatting import format_compact, join_dotted
from worldloom_studio.models.inspect.deaths import DeathsByCheckpoint, DeathsModel
from worldloom_studio.models.inspect.inspection import EpisodeSource, InspectedEpisode, InspectionModel
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.snapshot import RunSnapshot
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.canvas import legible, mix
from worldloom_studio.ui.inspect.cause_bars import CauseBar, CauseBars
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.deaths_chart import CauseStacks, DeathsChart, EndingCurve
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import ElidedLabel, vbox

_FADES = (0, 0.4, 0.6, 0.2, 0.72)
"""How far successive causes of one ending are faded, to tell them apart, as they share its meter's colour."""


class DeathsView(InspectView):
    def __init__(
        self,
        workspace: Workspace,
        training: TrainingModel,
        inspection: InspectionModel,
        deaths: DeathsModel,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace, self._training = workspace, training
        self.model = deaths
        self._shown_state: object = None
        self._stats: DeathStats | None = None
        self._pending_source: EpisodeSource | None = None
        self.chart, self.caption = DeathsChart(), ElidedLabel("small")
        self.bars = CauseBars("Causes of death", "Click to open such a death, and again for another.", 28)
        self.setLayout(layout := vbox(self.chart, self.caption, self.bars, spacing=3))
        layout.setStretchFactor(self.chart, 4)
        layout.setStretchFactor(self.bars, 3)
        self.chart.checkpoint_selected.connect(self._select_checkpoint)
        for widget in (self.chart, self.bars):
            widget.activated.connect(self._open_death)

    def refresh(self) -> None:
        super().refresh()
        if snapshot := self._training.snapshot:
            model = self.model
            model.sync(snapshot.run)
            state = (
                model.by_checkpoint,
                model.is_working,
                snapshot.history,
                model.selected_steps,
                self._workspace.theme,
            )
            if state != self._shown_state:
                self._shown_state = state
                self._redraw(snapshot)

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        pending, self._pending_source = self._pending_source, None
        if inspected.source == pending:
            self.seek(len(inspected.episode.moments) - 1)

    def on_moment_changed(self, moment: Moment) -> None:
        self.model.pause_briefly()

    def hideEvent(self, event: QHideEvent) -> None:
        self.model.close()

    def _redraw(self, snapshot: RunSnapshot) -> None:
        by_checkpoint = self.model.by_checkpoint
        theme = self._workspace.theme
        world = snapshot.active_stage.stage_universe
        ending_colors = {ending.label: legible(ending.color or theme.accent, theme) for ending in world.endings}
        counted = [stats for stats in by_checkpoint.values() if stats]
        colors = self._cause_colors([count for stats in reversed(counted) for count in stats.counts], ending_colors)
        stacks: CauseStacks = {
            stats.steps: [
                (len(count.seeds) / stats.layouts, colors[count.ending, count.cause]) for count in stats.counts
            ]
            for stats in counted
        }
        last = max([snapshot.steps, *by_checkpoint])
        lines = [
            EndingCurve(
                ending.label,
                snapshot.metric(f"ending/{ending.label}").downsampled(0, last),
                ending_colors[ending.label],
            )
            for index, ending in enumerate(world.endings)
            if index != world.success
        ]
        stats = self._stats = self.model.shown
        self.chart.set_deaths(stacks, lines, last, stats.steps if stats else 0)
        if not stats:
            idle = "Deaths appear here once there is a checkpoint."
            self.caption.setText("Playing the checkpoints." if self.model.is_working else idle)
            self.bars.set_bars([])
            return
        deaths, progress = len(stats.endings), _progress_text(by_checkpoint) if self.model.is_working else ""
        is_game = self.inspection.inspected and self.inspection.inspected.episode.universe.is_played_in_moves
        verb, noun = ("lost", "games") if is_game else ("died in", "layouts")
        summary = f"{verb} {deaths or 'none'} of {stats.layouts} {noun}"
        self.caption.setText(join_dotted(f"At {format_compact(stats.steps)} steps it {summary}", progress))
        self.bars.set_bars(
            [
                CauseBar(_cause_label(count, stats), fraction, color, (str(len(count.seeds)),))
                for count, (fraction, color) in zip(stats.counts, stacks[stats.steps], strict=True)
            ]
        )

    def _cause_colors(
        self, counts: list[DeathCount], ending_colors: dict[str, QColor]
    ) -> dict[tuple[str, str | None], QColor]:
        theme, seen, colors = self._workspace.theme, Counter[str](), {}
        traced_first = sorted(counts, key=lambda count: count.meter is None)
        for ending, cause in dict.fromkeys((count.ending, count.cause) for count in traced_first):
            colors[ending, cause] = mix(
                ending_colors.get(ending, theme.accent), theme.panel, _FADES[seen[ending] % len(_FADES)]
            )
            seen[ending] += 1
        return colors

    def _select_checkpoint(self, steps: int) -> None:
        self.model.selected_steps = steps
        self.refresh()

    def _open_death(self, index: int) -> None:
        """Open an episode that died of the cause in that row. Each further call opens the next such episode."""
        if stats := self._stats:
            sources = [EpisodeSource(stats.steps, seed=seed) for seed in stats.counts[index].seeds]
            current = self.inspection.source
            self._pending_source = sources[(sources.index(current) + 1) % len(sources) if current in sources else 0]
            self.inspection.set_source(self._pending_source)


def _cause_label(count: DeathCount, stats: DeathStats) -> str:
    return join_dotted(count.meter or count.ending, count.cause or "" if count.seeds[0] in stats.causes else "tracing…")


def _progress_text(by_checkpoint: DeathsByCheckpoint) -> str:
    counted = [stats for stats in by_checkpoint.values() if stats]
    if len(counted) < len(by_checkpoint):
        return f"playing {len(counted) + 1} of {len(by_checkpoint)}"
    return f"{sum(len(stats.untraced_seeds) for stats in counted)} to trace"
