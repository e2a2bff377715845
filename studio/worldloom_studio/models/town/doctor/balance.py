"""The model of the doctor's Balance view: sweep one number of the pack over a range, and measure survival."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from worldloom.errors import WorldloomError
from worldloom.kinds.town.doctor.numbers import PackNumber, numbers_in
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom_studio.models.forms.numbers import format_number, parse_number
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.workspace.workspace import Workspace

if TYPE_CHECKING:
    from worldloom.kinds.town.doctor.balance import BalancePoint

_MAX_MAGNITUDE = 1e12


@dataclass(frozen=True, eq=False)
class BalanceSweep:
    source: PackSource
    number: PackNumber
    values: Sequence[float]
    job: Job[tuple["BalancePoint", ...] | None]

    @property
    def points(self) -> tuple["BalancePoint", ...]:
        return self.job.latest or ()


class BalanceModel:
    def __init__(self, workspace: Workspace, engine: EngineLoader, jobs: JobManager) -> None:
        self._workspace, self._engine, self._jobs = workspace, engine, jobs
        self.sweep: BalanceSweep | None = None
        self._numbers_cache: tuple[PackSource, list[PackNumber]] | None = None
        self._stale_cache: tuple[object, bool] = None, False

    @property
    def numbers(self) -> list[PackNumber]:
        """The numbers that can be swept, in the latest text that compiled."""
        universe = self._workspace.checker.universe
        if universe is None:
            return []
        if not self._numbers_cache or self._numbers_cache[0] is not universe.source:
            self._numbers_cache = universe.source, numbers_in(universe.source)
        return self._numbers_cache[1]

    @property
    def is_running(self) -> bool:
        return self.sweep is not None and not self.sweep.job.done

    @property
    def current_number(self) -> PackNumber | None:
        """The swept number as the text now has it, if it still does."""
        address = self.sweep.number.address if self.sweep else None
        return next((number for number in self.numbers if number.address == address), None) if address else None

    @property
    def is_stale(self) -> bool:
        """Whether anything but the swept number has changed."""
        sweep, universe = self.sweep, self._workspace.checker.universe
        if sweep and universe and self._stale_cache[0] != (sweep, universe):
            path, other = sweep.number.path, sweep.values[-1] + 1
            is_same = (present := self.current_number) and present.path == path
            texts = [editing.put(source, path, other).files for source in (sweep.source, universe.source) if is_same]
            self._stale_cache = (sweep, universe), not is_same or texts[0] != texts[1]
        return sweep is not None and self._stale_cache[1]

    def number_at(self, path: PackPath) -> PackNumber | None:
        """Return the number at `path`, or the only one below it."""
        within = [number for number in self.numbers if number.path[: len(path)] == path]
        if len(within) > 1:
            within = [number for number in within if editing.raw_value(self._workspace.document.source, number.path)]
        return within[0] if len(within) == 1 else None

    def sweep_at(self, path: PackPath) -> None:
        """Sweep the number at `path` over its default range."""
        source = self._compiled_source()
        if not (number := self.number_at(path)):
            raise WorldloomError("That is not a number that bears on how the town plays.")
        self._start(source, number, *number.default_range())

    def sweep_range(self, low: str, high: str) -> None:
        """Sweep the same number, in the text as it stands, between ends that were typed."""
        source, ends = self._compiled_source(), [parse_number(end) for end in (low, high)]
        if not (number := self.current_number):
            raise WorldloomError("The pack no longer has that number. Pick another.")
        if ends[0] is None or ends[1] is None or max(abs(ends[0]), abs(ends[1])) > _MAX_MAGNITUDE:
            raise WorldloomError(f"Each end of the range is a number, such as {format_number(number.value)}.")
        self._start(source, number, min(ends[0], ends[1]), max(ends[0], ends[1]))

    def apply_value(self, value: float) -> None:
        """Write a value of the swept number into the pack, as one undo step."""
        self._compiled_source()
        if not (number := self.current_number):
            raise WorldloomError("The pack no longer has that number.")
        self._workspace.document.put(number.path, value)
        self._workspace.document.select(number.path)

    def cancel(self) -> None:
        if self.sweep:
            self.sweep.job.cancel()

    def clear(self) -> None:
        self.cancel()
        self.sweep = None

    def _compiled_source(self) -> PackSource:
        universe = self._workspace.checker.check_now(self._workspace.document.source).universe
        if universe is None:
            raise WorldloomError("The pack has errors. Mend them first.")
        return universe.source

    def _start(self, source: PackSource, number: PackNumber, low: float, high: float) -> None:
        if len(values := number.sample_values(low, high)) < 2:
            raise WorldloomError("That range holds only one value. Move its ends apart.")
        self.cancel()
        self.sweep = BalanceSweep(source, number, values, self._jobs.add(Job(self._work(source, number, values))))

    def _work(
        self, source: PackSource, number: PackNumber, values: Sequence[float]
    ) -> Generator[tuple["BalancePoint", ...] | None, None, None]:
        yield from self._engine.await_planner()
        from worldloom.kinds.town.doctor.balance import balance

        yield from balance(source, number, values)
