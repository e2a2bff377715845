"""The Deaths view: the causes of death at each checkpoint of training."""

from collections import Counter

from PySide6.QtGui import QColor, QHideEvent

from worldloom.analysis.deaths import Census, Toll
from worldloom.analysis.episodes import Moment
from worldloom_studio.commands import Commands
from worldloom_studio.controls import ElidedLabel, column
from worldloom_studio.models.inspect.inspection import Source, Subject
from worldloom_studio.models.inspect.mortality import Survey
from worldloom_studio.models.snapshot import Snapshot
from worldloom_studio.models.wording import compact, dotted
from worldloom_studio.panels.inspect.cause_bars import CauseBar, CauseBars
from worldloom_studio.panels.inspect.deaths_chart import DeathsChart, Line, Stacks
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.render.canvas import legible, mix

_FADES = (0, 0.4, 0.6, 0.2, 0.72)
"""How far successive causes of one ending are faded, to tell them apart, as they share its meter's colour."""


class DeathsView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.mortality = self.studio.mortality
        self._drawn: object = None
        self._census: Census | None = None
        self._opening: Source | None = None
        self.chart, self.caption = DeathsChart(), ElidedLabel("small")
        self.bars = CauseBars("Causes of death", "Click to open such a death, and again for another.", 28)
        self.setLayout(layout := column(self.chart, self.caption, self.bars, gap=3))
        layout.setStretchFactor(self.chart, 4)
        layout.setStretchFactor(self.bars, 3)
        self.chart.chosen.connect(self._choose)
        for widget in (self.chart, self.bars):
            widget.activated.connect(self._open)

    def refresh(self) -> None:
        super().refresh()
        if snapshot := self.studio.snapshot:
            mortality = self.mortality
            mortality.follow(snapshot.run)
            state = (mortality.survey, mortality.is_working, snapshot.history, mortality.choice, self.studio.theme)
            if state != self._drawn:
                self._drawn = state
                self._draw(snapshot)

    def show_subject(self, subject: Subject) -> None:
        opening, self._opening = self._opening, None
        if subject.source == opening:
            self.seek(len(subject.episode.moments) - 1)

    def show_moment(self, moment: Moment) -> None:
        self.mortality.give_way()

    def hideEvent(self, event: QHideEvent) -> None:
        self.mortality.close()

    def _draw(self, snapshot: Snapshot) -> None:
        survey, theme, world = self.mortality.survey, self.studio.theme, snapshot.lesson.world
        inks = {ending.label: legible(ending.color or theme.accent, theme) for ending in world.endings}
        taken = [census for census in survey.values() if census]
        colors = self._colors([toll for census in reversed(taken) for toll in census.tolls], inks)
        stacks: Stacks = {
            census.steps: [(len(toll.seeds) / census.layouts, colors[toll.ending, toll.cause]) for toll in census.tolls]
            for census in taken
        }
        last = max([snapshot.steps, *survey])
        lines = [
            Line(ending.label, snapshot.metric(f"ending/{ending.label}").thinned(0, last), inks[ending.label])
            for number, ending in enumerate(world.endings)
            if number != world.success
        ]
        census = self._census = self.mortality.shown
        self.chart.show_deaths(stacks, lines, last, census.steps if census else 0)
        if not census:
            idle = "Deaths appear here once there is a checkpoint."
            self.caption.setText("Playing the checkpoints." if self.mortality.is_working else idle)
            self.bars.show_bars([])
            return
        deaths, progress = len(census.endings), _progress(survey) if self.mortality.is_working else ""
        is_game = self.inspection.subject and self.inspection.subject.episode.universe.is_played_in_moves
        verb, noun = ("lost", "games") if is_game else ("died in", "layouts")
        verdict = f"{verb} {deaths or 'none'} of {census.layouts} {noun}"
        self.caption.setText(dotted(f"At {compact(census.steps)} steps it {verdict}", progress))
        self.bars.show_bars(
            [
                CauseBar(_name(toll, census), share, color, (str(len(toll.seeds)),))
                for toll, (share, color) in zip(census.tolls, stacks[census.steps], strict=True)
            ]
        )

    def _colors(self, tolls: list[Toll], inks: dict[str, QColor]) -> dict[tuple[str, str | None], QColor]:
        theme, seen, colors = self.studio.theme, Counter[str](), {}
        traced_first = sorted(tolls, key=lambda toll: toll.meter is None)
        for ending, cause in dict.fromkeys((toll.ending, toll.cause) for toll in traced_first):
            colors[ending, cause] = mix(inks.get(ending, theme.accent), theme.panel, _FADES[seen[ending] % len(_FADES)])
            seen[ending] += 1
        return colors

    def _choose(self, steps: int) -> None:
        self.mortality.choice = steps
        self.refresh()

    def _open(self, number: int) -> None:
        """Open an episode that died of the cause in that row. Each further call opens the next such episode."""
        if census := self._census:
            sources = [Source(census.steps, seed=seed) for seed in census.tolls[number].seeds]
            present = self.inspection.source
            self._opening = sources[(sources.index(present) + 1) % len(sources) if present in sources else 0]
            self.inspection.turn_to(self._opening)


def _name(toll: Toll, census: Census) -> str:
    return dotted(toll.meter or toll.ending, toll.cause or "" if toll.seeds[0] in census.causes else "tracing…")


def _progress(survey: Survey) -> str:
    taken = [census for census in survey.values() if census]
    if len(taken) < len(survey):
        return f"playing {len(taken) + 1} of {len(survey)}"
    return f"{sum(len(census.untraced) for census in taken)} to trace"
