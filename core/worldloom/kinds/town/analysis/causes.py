"""Name the cause behind each row of a town's tables that can change a meter."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

from worldloom.kinds.town.tables import CouplingKind
from worldloom.kinds.town.universe import Town

__all__ = ["Cause"]

CauseKind = Literal[
    "depletion", "moving", "interacting", "cascade", "modulation", "cost", "effect", "write", "term", "unexplained"
]

_EFFECTS = ("on_start", "per_tick", "on_completion")


@dataclass(frozen=True)
class Cause:
    """What a ledger entry is attributed to: a rule that changed a meter, or a term of the reward."""

    kind: CauseKind
    name: str
    """The display name, such as "food cascade", "Bed" or "Bed cost"."""
    source: str | None = None
    """The affordance or action that is responsible, or the meter that drives a cascade or modulation."""

    @property
    def phrase(self) -> str:
        """The name as it reads within a sentence, with an article if it needs one."""
        return f"the {self.name}" if self.kind in ("cascade", "modulation", "cost", "write") else self.name


UNEXPLAINED = Cause("unexplained", "unexplained changes")
"""The cause of a change that these rules do not produce: the state was edited, or other rules recorded it."""
WHAT_IF = Cause("unexplained", "your what-if")


@dataclass(frozen=True)
class CauseTables:
    """The cause of each row of the rule tables. A field must have the same name as its table in the town's rules."""

    depletion: dict[int, Cause]
    couplings: dict[int, Cause]
    amounts: dict[int, Cause]
    program: dict[int, Cause]

    @classmethod
    def of(cls, town: Town) -> Self:
        rules = town.rules
        amounts = {
            row: cause
            for number, cause in _amount_list_causes(town)
            for row in range(*rules.amount_offsets[number : number + 2])
        }
        program: dict[int, Cause] = {}
        custom_actions = {action.name: action for action in town.pack.global_actions.custom_actions}
        for name, action in zip(town.action_names, rules.actions, strict=True):
            cost_count = len(custom_actions[name].costs) if name in custom_actions else 0
            rows = range(*rules.amount_offsets[action.effects : action.effects + 2])
            amounts |= dict.fromkeys(rows[:cost_count], Cause("cost", f"{name} cost", name))
            amounts |= dict.fromkeys(rows[cost_count:], Cause("effect", name, name))
            program |= dict.fromkeys(range(action.first, action.end), Cause("write", f"{name} write", name))
        depletion = dict.fromkeys(range(len(town.meters)), Cause("depletion", "depletion"))
        return cls(depletion, dict(enumerate(_coupling_causes(town))), amounts, program)


def _amount_list_causes(town: Town) -> Iterator[tuple[int, Cause]]:
    """Yield the index of each list of amounts that belongs to moving, interacting or an affordance, with its cause."""
    rules = town.rules
    yield rules.move_costs, Cause("moving", "moving")
    yield rules.interaction_costs, Cause("interacting", "interacting")
    for appearance, row in zip(town.affordances, rules.affordances, strict=True):
        name, modes = appearance.name, rules.modes[row.first_mode : row.end_mode]
        yield row.costs, Cause("cost", f"{name} cost", name)
        yield row.on_failure, Cause("effect", f"{name} failing", name)
        yield row.on_early_exit, Cause("effect", f"leaving {name} early", name)
        for effects in (*(row[key] for key in _EFFECTS), *modes["effects"]):
            yield effects, Cause("effect", name, name)


def _coupling_causes(town: Town) -> Iterator[Cause]:
    """Yield each coupling's cause. Several of one kind between the same two meters are numbered in order."""
    seen = Counter[tuple[str, int, int]]()
    for coupling in town.rules.couplings:
        kind: CauseKind = "modulation" if coupling.kind == CouplingKind.MODULATION else "cascade"
        source, key = town.meters[coupling.source].name, (kind, coupling.source, coupling.target)
        seen[key] += 1
        yield Cause(kind, f"{source} {kind}" + (f" {seen[key]}" if seen[key] > 1 else ""), source)
