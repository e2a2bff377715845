"""The sweep's scheduler: hand trials to an executor, round by round, and keep the sweep's folder up to date."""

from collections import Counter
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

from worldloom.errors import WorldloomError
from worldloom.runs.lock import locked
from worldloom.runs.whereabouts import Whereabouts
from worldloom.sweeps import population
from worldloom.sweeps.cluster import RayCrew
from worldloom.sweeps.devices import require_device, settled_device
from worldloom.sweeps.folder import Sweep
from worldloom.sweeps.legs import Leg, Outcome, WorkerLost
from worldloom.sweeps.local import LocalCrew
from worldloom.sweeps.plan import DEVICE_ADDRESS, Member
from worldloom.sweeps.results import write_results
from worldloom.sweeps.swapping import finish_swap
from worldloom.universe import Universe

MOST_TRIES = 3
"""The most times that one trial is started, if its workers keep dying."""

_GLANCE_SECONDS = 0.5


class Crew(Protocol):
    """A pool of workers that run trials."""

    size: int

    def run(self, leg: Leg, folder: Path) -> Outcome:
        """Run a trial to its end. Up to `max_workers` threads may call this at once. Raises WorkerLost."""

    def dismiss(self) -> None:
        """Stop every trial, keeping what can be kept of its work."""


def conduct(path: Path, *, ray: str | None = None, workers: int | None = None) -> Generator[Sweep, None, None]:
    """Train what is left of a sweep, and yield it twice a second. Closing the generator stops the workers.

    Runs whose last trial failed are tried again. If the folder is moved meanwhile, the sweep's `path` follows it.
    """
    if Sweep.open(path).is_running:
        raise WorldloomError(f"the sweep in {path} is running already")
    with ExitStack() as stack:
        stack.enter_context(locked(path))
        sweep = Sweep.open(path)
        whereabouts = stack.enter_context(closing(Whereabouts(sweep.path)))
        universe = sweep.universe()
        for member in sweep.members:
            finish_swap(sweep.folder_of(member))
            if member.error and len(member.scores) > sweep.selections:
                member.scores, member.error = member.scores[:-1], ""
        yield sweep
        sweep.path = whereabouts.find()
        if not sweep.is_finished:
            _settle_device_of_older(sweep, universe)
            device = sweep.plan.device
            if not ray:
                require_device(universe, device)
            crew: Crew = RayCrew(ray, workers, device) if ray else LocalCrew(workers, device)
            threads = stack.enter_context(ThreadPoolExecutor(crew.size))
            stack.callback(crew.dismiss)
        while not sweep.is_finished:
            population.make_copies(sweep)
            yield from _round(sweep, whereabouts, crew, threads)
            sweep.path = whereabouts.find()
            if not sweep.is_finished:
                population.select(sweep)
        write_results(sweep)
    yield sweep


def _settle_device_of_older(sweep: Sweep, universe: Universe) -> None:
    """Give a device to a sweep that was stored without one, unless the device is what it varies."""
    plan = sweep.plan
    if plan.device is None and all(axis.address != DEVICE_ADDRESS for axis in plan.axes):
        sweep.plan = plan.model_copy(update={"device": settled_device(universe, plan)})
        sweep.save()


def _round(
    sweep: Sweep, whereabouts: Whereabouts, crew: Crew, threads: ThreadPoolExecutor
) -> Generator[Sweep, None, None]:
    """Run this round's trial of every run that still needs it, yielding the sweep twice a second."""
    number, pack, tries = sweep.selections + 1, sweep.pack, Counter[str]()
    waiting = [member for member in reversed(sweep.members) if len(member.scores) < number]
    under_way: dict[Future[Outcome], Member] = {}
    while waiting or under_way:
        sweep.path = whereabouts.find()
        while waiting and len(under_way) < crew.size:
            member = waiting.pop()
            tries[member.name] += 1
            leg = Leg(plan=sweep.plan, pack=pack, values=member.values, seed=member.seed, number=number)
            under_way[threads.submit(crew.run, leg, sweep.folder_of(member))] = member
        done = wait(under_way, _GLANCE_SECONDS, FIRST_COMPLETED).done
        sweep.path = whereabouts.find()
        for ended in done:
            member = under_way.pop(ended)
            try:
                outcome = ended.result()
            except WorkerLost as loss:
                is_hopeless = tries[member.name] >= MOST_TRIES
                outcome = Outcome(error=f"its worker died {MOST_TRIES} times: {loss}" if is_hopeless else "")
            if outcome.is_final:
                member.scores, member.error = [*member.scores, outcome.score], outcome.error
            else:
                member.retries += 1
                waiting.append(member)
            sweep.save()
        yield sweep
