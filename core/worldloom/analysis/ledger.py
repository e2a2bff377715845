"""The ledger: every change of every meter in an episode by its cause, and the reward by its terms."""

import math
from array import array
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from worldloom.generators import run_to_end
from worldloom.kinds.town.analysis.causes import UNEXPLAINED, WHAT_IF, Cause, CauseTables
from worldloom.kinds.town.analysis.tracing import Entries, reward_terms_at, trace_meter_changes
from worldloom.kinds.town.universe import Town
from worldloom.worlds import open_world

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode, Moment

__all__ = ["Ledger", "LedgerAccount", "ledger_of"]

_ROUNDING_TOLERANCE = 1e-4
_RULES_PER_BATCH = 2_000
"""About this many applications of the rules that act on every step are traced between two yields."""
_MIN_BATCH_STEPS = 8
"""Reading a rule costs ten times more than applying it, so even a town with many rules batches a few steps."""


@dataclass(frozen=True, eq=False)
class LedgerAccount:
    """The E ledger entries of one meter, or of the reward, in order. A step has at most one for each cause."""

    name: str
    causes: tuple[Cause, ...]
    moment_indices: NDArray[np.int64]  # [E]: the moment that each entry's step led to
    cause_indices: NDArray[np.int64]  # [E] into `causes`
    amounts: NDArray[np.float64]  # [E]

    def at(self, index: int) -> Entries:
        """Return the amount by cause for the step that led to the moment at `index`."""
        return self.between(index - 1, index)

    def between(self, first: float = -math.inf, last: float = math.inf, sign: int = 0) -> Entries:
        """Return the total change by cause between two moments. A `sign` of 1 counts only gains, and -1 only losses."""
        span = slice(*np.searchsorted(self.moment_indices, (first, last), "right"))
        amounts = self.amounts[span]
        totals = np.bincount(self.cause_indices[span], amounts * (amounts * sign >= 0))
        return {self.causes[number]: float(totals[number]) for number in np.flatnonzero(totals)}

    def next_entry(self, cause: Cause, index: int) -> int:
        """Return the moment of a cause's first entry after `index`, wrapping round to the start if there is none."""
        indices = self.moment_indices[self.cause_indices == self.causes.index(cause)]
        return int(indices[np.searchsorted(indices, index, "right") % len(indices)])

    def largest_entry(self, cause: Cause, first: float = -math.inf, last: float = math.inf) -> int:
        """Return the moment of a cause's largest entry between two moments. The last one wins a tie."""
        is_between = (first < self.moment_indices) & (self.moment_indices <= last)
        entries = np.flatnonzero(is_between & (self.cause_indices == self.causes.index(cause)))[::-1]
        return int(self.moment_indices[entries[np.abs(self.amounts[entries]).argmax()]])

    def sliced(self, first: int, last: int) -> Self:
        """Return the entries between two moments, with indices that count from `first`."""
        span = slice(*np.searchsorted(self.moment_indices, (first, last), "right"))
        return replace(
            self,
            moment_indices=self.moment_indices[span] - first,
            cause_indices=self.cause_indices[span],
            amounts=self.amounts[span],
        )

    @classmethod
    def concatenate(cls, parts: Sequence[tuple[int, Self]]) -> Self:
        """Join consecutive accounts. Each comes with the offset to add to its moment indices."""
        causes = tuple(dict.fromkeys(cause for _, part in parts for cause in part.causes))
        cause_index = {cause: position for position, cause in enumerate(causes)}
        return cls(
            parts[0][1].name,
            causes,
            np.concatenate([part.moment_indices + start for start, part in parts]),
            np.concatenate(
                [np.array([*map(cause_index.get, part.causes)], np.int64)[part.cause_indices] for _, part in parts]
            ),
            np.concatenate([part.amounts for _, part in parts]),
        )


@dataclass(frozen=True, eq=False)
class Ledger:
    """An episode's accounts: one for each meter, and one for the reward."""

    meters: dict[str, LedgerAccount]
    """Each meter's account, by name. Empty unless the universe is a town."""
    reward: LedgerAccount

    @classmethod
    def gather(cls, episode: "Episode") -> Generator[None, None, Self]:
        """Compute the ledger of a whole episode. Yields often, so that a caller can cancel."""
        parts = [(start, summary.ledger) for start, summary in episode.indexed_summaries()]
        parts.append((0, kept := (yield from cls.from_moments(episode.moments))))
        meters = {
            name: LedgerAccount.concatenate([(start, part.meters[name]) for start, part in parts])
            for name in kept.meters
        }
        return cls(meters, LedgerAccount.concatenate([(start, part.reward) for start, part in parts]))

    @classmethod
    def from_moments(cls, moments: Sequence["Moment"]) -> Generator[None, None, Self]:
        """Compute the ledger of the steps between consecutive moments. Yields after each step."""
        builders, reward = (
            [_AccountBuilder(name) for name in moments[-1].universe.contents()["meters"]],
            _AccountBuilder("reward"),
        )
        index = 0
        for _, steps in groupby(pairwise(moments), lambda step: step[1].universe):
            for changes, terms in _step_entries(list(steps)):
                index += 1
                reward.add(index, terms)
                for meter, entries in changes.items():
                    builders[meter].add(index, entries)
                yield
        return cls({builder.name: builder.build() for builder in builders}, reward.build())

    def sliced(self, first: int, last: int) -> Self:
        """Return the entries between two moments, with indices that count from `first`."""
        meters = {name: account.sliced(first, last) for name, account in self.meters.items()}
        return replace(self, meters=meters, reward=self.reward.sliced(first, last))


def ledger_of(episode: "Episode") -> Ledger:
    """Return the ledger of a whole episode."""
    return run_to_end(Ledger.gather(episode))


class _AccountBuilder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._causes: dict[Cause, int] = {}
        self._moment_indices, self._cause_indices, self._amounts = array("q"), array("q"), array("d")

    def add(self, index: int, entries: Entries) -> None:
        for cause, amount in entries.items():
            self._moment_indices.append(index)
            self._cause_indices.append(self._causes.setdefault(cause, len(self._causes)))
            self._amounts.append(amount)

    def build(self) -> LedgerAccount:
        return LedgerAccount(
            self.name, tuple(self._causes), *map(np.asarray, (self._moment_indices, self._cause_indices, self._amounts))
        )


def _step_entries(steps: Sequence[tuple["Moment", "Moment"]]) -> Iterator[tuple[dict[int, Entries], Entries]]:
    """Yield the meters' entries and the reward's entries for each step. All the steps must be in one universe."""
    universe = steps[0][1].universe
    terms = [Cause("term", name) for name in universe.reward_terms]
    if not isinstance(universe, Town):
        yield from (({}, entries) for entries in _replay_reward_terms(steps, terms))
        return
    causes = CauseTables.of(universe)
    batch_size = max(_MIN_BATCH_STEPS, _RULES_PER_BATCH // (len(causes.depletion) + len(causes.couplings) + len(terms)))
    for start in range(0, len(steps), batch_size):
        batch = steps[start : start + batch_size]
        traced = trace_meter_changes(universe, causes, [(before.state, after.state) for before, after in batch])
        amounts = reward_terms_at(universe, [after.state for _, after in batch]).tolist()
        for (_, after), changes, row in zip(batch, traced, amounts, strict=True):
            changes = (
                {meter: _relabel_as_what_if(own) for meter, own in changes.items()} if after.is_what_if else changes
            )
            yield changes, _absorb_rounding(after.scene.reward, dict(zip(terms, row, strict=True)))


def _replay_reward_terms(steps: Sequence[tuple["Moment", "Moment"]], terms: list[Cause]) -> Iterator[Entries]:
    """Yield each step's reward by term. A moment stores only the total, so the step is simulated again."""
    universe = steps[0][1].universe
    world = open_world(universe) if terms[1:] and universe.can_be_copied else None
    for before, after in steps:
        reward, action = after.scene.reward, after.last_action
        if world and action is not None:
            world.set_state(before.state)
            replayed = dict(zip(terms, world.step(action[None]).reward_terms[0].tolist(), strict=True))
            remainder = reward - math.fsum(replayed.values())
            yield _absorb_rounding(
                reward, replayed if abs(remainder) < _ROUNDING_TOLERANCE else replayed | {UNEXPLAINED: remainder}
            )
        else:
            yield _absorb_rounding(reward, {UNEXPLAINED if terms[1:] else terms[0]: reward})


def _relabel_as_what_if(entries: Entries) -> Entries:
    return {WHAT_IF if cause is UNEXPLAINED else cause: amount for cause, amount in entries.items()}


def _absorb_rounding(reward: float, terms: Entries) -> Entries:
    """Add the kernel's 32-bit rounding error to the largest term, so that the terms sum to `reward`, and drop zeros."""
    terms[max(terms, key=lambda term: abs(terms[term]))] += reward - math.fsum(terms.values())
    return {term: amount for term, amount in terms.items() if amount}
