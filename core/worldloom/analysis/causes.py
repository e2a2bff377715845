"""Name the cause behind each row of a town's tables that can change a meter."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

from worldloom.universe.town.rules import Coupling
from worldloom.universe.town.town import Town

__all__ = ["Cause"]

Kind = Literal[
    "depletion", "moving", "interacting", "cascade", "modulation", "cost", "effect", "write", "term", "unexplained"
]

_EFFECTS = ("on_start", "per_tick", "on_completion")


@dataclass(frozen=True)
class Cause:
    """What a ledger entry is attributed to: a rule that changed a meter, or a term of the reward."""

    kind: Kind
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
SUPPOSED = Cause("unexplained", "your what-if")


@dataclass(frozen=True)
class Causes:
    """The cause of each row of the rule tables. A field must have the same name as its table in the town's rules."""

    depletion: dict[int, Cause]
    couplings: dict[int, Cause]
    amounts: dict[int, Cause]
    program: dict[int, Cause]

    @classmethod
    def of(cls, town: Town) -> Self:
        rules = town.rules
        amounts = {row: cause for number, cause in _lists(town) for row in range(*rules.lists[number : number + 2])}
        program: dict[int, Cause] = {}
        customs = {action.name: action for action in town.pack.global_actions.custom_actions}
        for name, action in zip(town.action_names, rules.actions, strict=True):
            costs = len(customs[name].costs) if name in customs else 0
            rows = range(*rules.lists[action.effects : action.effects + 2])
            amounts |= dict.fromkeys(rows[:costs], Cause("cost", f"{name} cost", name))
            amounts |= dict.fromkeys(rows[costs:], Cause("effect", name, name))
            program |= dict.fromkeys(range(action.first, action.end), Cause("write", f"{name} write", name))
        depletion = dict.fromkeys(range(len(town.meters)), Cause("depletion", "depletion"))
        return cls(depletion, dict(enumerate(_couplings(town))), amounts, program)


def _lists(town: Town) -> Iterator[tuple[int, Cause]]:
    """Yield the index of each list of amounts that belongs to moving, interacting or an affordance, with its cause."""
    rules = town.rules
    yield rules.move_costs, Cause("moving", "moving")
    yield rules.interaction_costs, Cause("interacting", "interacting")
    for look, affordance in zip(town.affordances, rules.affordances, strict=True):
        name, modes = look.name, rules.modes[affordance.first_mode : affordance.end_mode]
        yield affordance.costs, Cause("cost", f"{name} cost", name)
        yield affordance.on_failure, Cause("effect", f"{name} failing", name)
        yield affordance.on_early_exit, Cause("effect", f"leaving {name} early", name)
        for effects in (*(affordance[key] for key in _EFFECTS), *modes["effects"]):
            yield effects, Cause("effect", name, name)


def _couplings(town: Town) -> Iterator[Cause]:
    """Yield each coupling's cause. Several of one kind between the same two meters are numbered in order."""
    seen = Counter[tuple[str, int, int]]()
    for coupling in town.rules.couplings:
        kind: Kind = "modulation" if coupling.kind == Coupling.MODULATION else "cascade"
        source, key = town.meters[coupling.source].name, (kind, coupling.source, coupling.target)
        seen[key] += 1
        yield Cause(kind, f"{source} {kind}" + (f" {seen[key]}" if seen[key] > 1 else ""), source)
