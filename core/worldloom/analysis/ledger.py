"""The ledger: every change of every meter in an episode by its cause, and the reward by its terms."""

import math
from array import array
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.booking import Entries, book, paid
from worldloom.analysis.causes import SUPPOSED, UNEXPLAINED, Cause, Causes
from worldloom.universe.town.town import Town
from worldloom.worlds import open_world

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode, Moment

__all__ = ["Account", "Ledger", "ledger_of"]

_ROUNDING = 1e-4
_RULES_AT_ONCE = 2_000
"""About this many applications of the rules that act on every step are traced between two yields."""
_FEWEST_STEPS = 8
"""Reading a rule costs ten times more than applying it, so even a town with many rules batches a few steps."""


@dataclass(frozen=True, eq=False)
class Account:
    """The E ledger entries of one meter, or of the reward, in order. A step has at most one for each cause."""

    name: str
    causes: tuple[Cause, ...]
    indices: NDArray[np.int64]  # [E]: the moment that each entry's step led to
    numbers: NDArray[np.int64]  # [E] into `causes`
    amounts: NDArray[np.float64]  # [E]

    def at(self, index: int) -> Entries:
        """Return the amount by cause for the step that led to the moment at `index`."""
        return self.between(index - 1, index)

    def between(self, first: float = -math.inf, last: float = math.inf, sign: int = 0) -> Entries:
        """Return the total change by cause between two moments. A `sign` of 1 counts only gains, and -1 only losses."""
        span = slice(*np.searchsorted(self.indices, (first, last), "right"))
        amounts = self.amounts[span]
        totals = np.bincount(self.numbers[span], amounts * (amounts * sign >= 0))
        return {self.causes[number]: float(totals[number]) for number in np.flatnonzero(totals)}

    def next(self, cause: Cause, index: int) -> int:
        """Return the moment of a cause's first entry after `index`, wrapping round to the start if there is none."""
        own = self.indices[self.numbers == self.causes.index(cause)]
        return int(own[np.searchsorted(own, index, "right") % len(own)])

    def peak(self, cause: Cause, first: float = -math.inf, last: float = math.inf) -> int:
        """Return the moment of a cause's largest entry between two moments. The last one wins a tie."""
        is_between = (first < self.indices) & (self.indices <= last)
        own = np.flatnonzero(is_between & (self.numbers == self.causes.index(cause)))[::-1]
        return int(self.indices[own[np.abs(self.amounts[own]).argmax()]])

    def part(self, first: int, last: int) -> Self:
        """Return the entries between two moments, with indices that count from `first`."""
        span = slice(*np.searchsorted(self.indices, (first, last), "right"))
        return replace(self, indices=self.indices[span] - first, numbers=self.numbers[span], amounts=self.amounts[span])

    @classmethod
    def joined(cls, parts: Sequence[tuple[int, Self]]) -> Self:
        """Join consecutive accounts. Each comes with the offset to add to its moment indices."""
        causes = tuple(dict.fromkeys(cause for _, part in parts for cause in part.causes))
        number = {cause: place for place, cause in enumerate(causes)}
        return cls(
            parts[0][1].name,
            causes,
            np.concatenate([part.indices + start for start, part in parts]),
            np.concatenate([np.array([*map(number.get, part.causes)], np.int64)[part.numbers] for _, part in parts]),
            np.concatenate([part.amounts for _, part in parts]),
        )


@dataclass(frozen=True, eq=False)
class Ledger:
    """An episode's accounts: one for each meter, and one for the reward."""

    meters: dict[str, Account]
    """Each meter's account, by name. Empty unless the universe is a town."""
    reward: Account

    @classmethod
    def gather(cls, episode: "Episode") -> Generator[None, None, Self]:
        """Compute the ledger of a whole episode. Yields often, so that a caller can cancel."""
        parts = [(start, summary.ledger) for start, summary in episode.placed_summaries()]
        parts.append((0, kept := (yield from cls.between(episode.moments))))
        meters = {name: Account.joined([(start, part.meters[name]) for start, part in parts]) for name in kept.meters}
        return cls(meters, Account.joined([(start, part.reward) for start, part in parts]))

    @classmethod
    def between(cls, moments: Sequence["Moment"]) -> Generator[None, None, Self]:
        """Compute the ledger of the steps between consecutive moments. Yields after each step."""
        pages, reward = [_Page(name) for name in moments[-1].universe.contents()["meters"]], _Page("reward")
        index = 0
        for _, steps in groupby(pairwise(moments), lambda step: step[1].universe):
            for changes, terms in _booked(list(steps)):
                index += 1
                reward.add(index, terms)
                for meter, entries in changes.items():
                    pages[meter].add(index, entries)
                yield
        return cls({page.name: page.close() for page in pages}, reward.close())

    def part(self, first: int, last: int) -> Self:
        """Return the entries between two moments, with indices that count from `first`."""
        meters = {name: account.part(first, last) for name, account in self.meters.items()}
        return replace(self, meters=meters, reward=self.reward.part(first, last))


def ledger_of(episode: "Episode") -> Ledger:
    """Return the ledger of a whole episode."""
    gathering = Ledger.gather(episode)
    try:
        while True:
            next(gathering)
    except StopIteration as end:
        return end.value


class _Page:
    def __init__(self, name: str) -> None:
        self.name = name
        self._causes: dict[Cause, int] = {}
        self._indices, self._numbers, self._amounts = array("q"), array("q"), array("d")

    def add(self, index: int, entries: Entries) -> None:
        for cause, amount in entries.items():
            self._indices.append(index)
            self._numbers.append(self._causes.setdefault(cause, len(self._causes)))
            self._amounts.append(amount)

    def close(self) -> Account:
        return Account(self.name, tuple(self._causes), *map(np.asarray, (self._indices, self._numbers, self._amounts)))


def _booked(steps: Sequence[tuple["Moment", "Moment"]]) -> Iterator[tuple[dict[int, Entries], Entries]]:
    """Yield the meters' entries and the reward's entries for each step. All the steps must be in one universe."""
    universe = steps[0][1].universe
    terms = [Cause("term", name) for name in universe.reward_terms]
    if not isinstance(universe, Town):
        yield from (({}, entries) for entries in _paid_again(steps, terms))
        return
    causes = Causes.of(universe)
    size = max(_FEWEST_STEPS, _RULES_AT_ONCE // (len(causes.depletion) + len(causes.couplings) + len(terms)))
    for start in range(0, len(steps), size):
        part = steps[start : start + size]
        booked = book(universe, causes, [(before.state, after.state) for before, after in part])
        amounts = paid(universe, [after.state for _, after in part]).tolist()
        for (_, after), changes, row in zip(part, booked, amounts, strict=True):
            changes = {meter: _as_supposed(own) for meter, own in changes.items()} if after.is_supposed else changes
            yield changes, _split(after.scene.reward, dict(zip(terms, row, strict=True)))


def _paid_again(steps: Sequence[tuple["Moment", "Moment"]], terms: list[Cause]) -> Iterator[Entries]:
    """Yield each step's reward by term. A moment stores only the total, so the step is simulated again."""
    universe = steps[0][1].universe
    world = open_world(universe) if terms[1:] and universe.can_be_copied else None
    for before, after in steps:
        reward, action = after.scene.reward, after.last_action
        if world and action is not None:
            world.set_state(before.state)
            again = dict(zip(terms, world.step(action[None]).reward_terms[0].tolist(), strict=True))
            rest = reward - math.fsum(again.values())
            yield _split(reward, again if abs(rest) < _ROUNDING else again | {UNEXPLAINED: rest})
        else:
            yield _split(reward, {UNEXPLAINED if terms[1:] else terms[0]: reward})


def _as_supposed(entries: Entries) -> Entries:
    return {SUPPOSED if cause is UNEXPLAINED else cause: amount for cause, amount in entries.items()}


def _split(reward: float, terms: Entries) -> Entries:
    """Add the kernel's 32-bit rounding error to the largest term, so that the terms sum to `reward`, and drop zeros."""
    terms[max(terms, key=lambda term: abs(terms[term]))] += reward - math.fsum(terms.values())
    return {term: amount for term, amount in terms.items() if amount}
