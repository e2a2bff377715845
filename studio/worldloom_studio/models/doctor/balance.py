"""The model of the doctor's Balance view: sweep one number of the pack over a range, and measure survival."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from worldloom.analysis.doctor.numbers import Number, numbers_in
from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Path
from worldloom_studio.models.desk import Desk
from worldloom_studio.models.engine import Engine
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.forms.numbers import number_text, read_number
from worldloom_studio.models.job import Job

if TYPE_CHECKING:
    from worldloom.analysis.doctor.balance import Point

_LARGEST = 1e12


@dataclass(frozen=True, eq=False)
class Sweep:
    source: PackSource
    number: Number
    values: Sequence[float]
    job: Job[tuple["Point", ...] | None]

    @property
    def points(self) -> tuple["Point", ...]:
        return self.job.latest or ()


class Balance:
    def __init__(self, desk: Desk, engine: Engine, errands: Errands) -> None:
        self._desk, self._engine, self._errands = desk, engine, errands
        self.sweep: Sweep | None = None
        self._listed: tuple[PackSource, list[Number]] | None = None
        self._judged: tuple[object, bool] = None, False

    @property
    def numbers(self) -> list[Number]:
        """The numbers that can be swept, in the latest text that compiled."""
        universe = self._desk.checker.universe
        if universe is None:
            return []
        if not self._listed or self._listed[0] is not universe.source:
            self._listed = universe.source, numbers_in(universe.source)
        return self._listed[1]

    @property
    def is_under_way(self) -> bool:
        return self.sweep is not None and not self.sweep.job.done

    @property
    def present(self) -> Number | None:
        """The swept number as the text now has it, if it still does."""
        address = self.sweep.number.address if self.sweep else None
        return next((number for number in self.numbers if number.address == address), None) if address else None

    @property
    def is_stale(self) -> bool:
        """Whether anything but the swept number has changed."""
        sweep, universe = self.sweep, self._desk.checker.universe
        if sweep and universe and self._judged[0] != (sweep, universe):
            path, other = sweep.number.path, sweep.values[-1] + 1
            is_same = (present := self.present) and present.path == path
            texts = [editing.put(source, path, other).files for source in (sweep.source, universe.source) if is_same]
            self._judged = (sweep, universe), not is_same or texts[0] != texts[1]
        return sweep is not None and self._judged[1]

    def number_at(self, path: Path) -> Number | None:
        """Return the number at `path`, or the only one below it."""
        within = [number for number in self.numbers if number.path[: len(path)] == path]
        if len(within) > 1:
            within = [number for number in within if editing.written(self._desk.document.source, number.path)]
        return within[0] if len(within) == 1 else None

    def pick(self, path: Path) -> None:
        """Sweep the number at `path` over its default range."""
        source = self._compiled()
        if not (number := self.number_at(path)):
            raise WorldloomError("That is not a number that bears on how the town plays.")
        self._start(source, number, *number.span())

    def measure(self, low: str, high: str) -> None:
        """Sweep the same number, in the text as it stands, between ends that were typed."""
        source, ends = self._compiled(), [read_number(end) for end in (low, high)]
        if not (number := self.present):
            raise WorldloomError("The pack no longer has that number. Pick another.")
        if ends[0] is None or ends[1] is None or max(abs(ends[0]), abs(ends[1])) > _LARGEST:
            raise WorldloomError(f"Each end of the range is a number, such as {number_text(number.value)}.")
        self._start(source, number, min(ends[0], ends[1]), max(ends[0], ends[1]))

    def adopt(self, value: float) -> None:
        """Write a value of the swept number into the pack, as one undo step."""
        self._compiled()
        if not (number := self.present):
            raise WorldloomError("The pack no longer has that number.")
        self._desk.document.put(number.path, value)
        self._desk.document.select(number.path)

    def cancel(self) -> None:
        if self.sweep:
            self.sweep.job.cancel()

    def clear(self) -> None:
        self.cancel()
        self.sweep = None

    def _compiled(self) -> PackSource:
        universe = self._desk.checker.check_now(self._desk.document.source).universe
        if universe is None:
            raise WorldloomError("The pack has errors. Mend them first.")
        return universe.source

    def _start(self, source: PackSource, number: Number, low: float, high: float) -> None:
        if len(values := number.spread(low, high)) < 2:
            raise WorldloomError("That range holds only one value. Move its ends apart.")
        self.cancel()
        self.sweep = Sweep(source, number, values, self._errands.add(Job(self._work(source, number, values))))

    def _work(
        self, source: PackSource, number: Number, values: Sequence[float]
    ) -> Generator[tuple["Point", ...] | None, None, None]:
        yield from self._engine.await_planner()
        from worldloom.analysis.doctor.balance import balance

        yield from balance(source, number, values)
