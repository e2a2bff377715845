"""`Town`, the universe of meters and affordances, and the function that runs the compiler passes to build it."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from worldloom.kinds.town.compiler.actions import label_actions
from worldloom.kinds.town.compiler.affordance_use import max_gains
from worldloom.kinds.town.compiler.conditions import CueSpec, list_cues
from worldloom.kinds.town.compiler.crosscheck import crosscheck
from worldloom.kinds.town.compiler.flatten import build_rules
from worldloom.kinds.town.compiler.formulas.rewards import factor_names, term_names
from worldloom.kinds.town.compiler.geometry import Geometry
from worldloom.kinds.town.compiler.observation import observation_layout, select_observed
from worldloom.kinds.town.compiler.placement import place_affordances
from worldloom.kinds.town.compiler.resolve import resolve_names
from worldloom.kinds.town.compiler.symbols import build_symbol_table
from worldloom.kinds.town.schema.affordances import Affordance
from worldloom.kinds.town.schema.bars import TerminalCondition
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.tables import TownRules, read_only
from worldloom.universe.findings import Findings
from worldloom.universe.hashing import content_hash
from worldloom.universe.universe import PALETTE, Ending, Universe


@dataclass(frozen=True)
class Appearance:
    """The name, colour and icon with which a meter or an affordance is shown."""

    name: str
    color: str
    icon: str | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Town(Universe):
    kind: ClassVar[str] = "town"
    is_about_survival: ClassVar[bool] = True
    has_planner: ClassVar[bool] = True
    cheap_episodes: ClassVar[int] = 200

    pack: TownPack
    geometry: Geometry
    meters: tuple[Appearance, ...]
    affordances: tuple[Appearance, ...]
    """Every declared affordance, deployed or not."""
    cues: tuple[CueSpec, ...]
    rules: TownRules

    @property
    def deployed(self) -> dict[str, int]:
        """The index of each affordance that is placed in the world, by its name."""
        channels = self.rules.affordances["channel"]
        return {entry.name: index for index, entry in enumerate(self.affordances) if channels[index] >= 0}

    @property
    def can_fail(self) -> bool:
        return len(self.rules.deaths) > 0

    def meter_colors(self) -> dict[str, str]:
        return {meter.name: meter.color for meter in self.meters}

    def contents(self) -> dict[str, list[str]]:
        return {"meters": [meter.name for meter in self.meters], "affordances": list(self.deployed)}

    def at_difficulty(self, difficulty: float) -> "Town":
        """Return a town whose depletion is multiplied by `difficulty`. Its source text is unchanged."""
        if difficulty == 1:
            return self
        rules = self.rules._replace(depletion=self.rules.depletion * self.rules.depletion.dtype.type(difficulty))
        return replace(self, hash=f"{self.hash} × {difficulty}", rules=read_only(rules))


def compile_town(pack: TownPack, findings: Findings) -> Town:
    symbols = build_symbol_table(pack, findings)
    resolve_names(pack, symbols, findings)

    crosscheck(pack, symbols, findings)
    placements = place_affordances(pack, symbols, findings)
    observed = select_observed(pack, symbols, findings)
    findings.raise_if_errors()

    meters = meter_appearances(pack)
    deaths = [
        Ending(_death_label(condition), meters[condition.meter].color) for condition in pack.bars.terminal_conditions
    ]
    endings = {ending.label: ending for ending in [Ending("lived to the end"), *deaths]}
    ending_numbers = {label: number for number, label in enumerate(endings)}
    writes = [write.variable_id for action in pack.global_actions.custom_actions for write in action.writes]
    cues, affordances = list_cues(pack.cues), pack.affordances.affordances
    return Town(
        source=findings.source,
        hash=content_hash(pack, {name: affordances[number].name for name, number in symbols.affordances.items()}),
        warnings=findings.diagnostics,
        observation=observation_layout(observed, {*writes, *(re.sub(r"\[\d+]$", "", name) for name in writes)}),
        action_names=tuple(action.name for action in symbols.actions),
        action_labels=label_actions(pack, symbols.geometry, symbols.actions),
        lifespan=pack.training.curriculum.max_steps_per_episode,
        endings=tuple(endings.values()),
        reward_terms=term_names(pack.reward),
        log_reward_terms=pack.reward.composition.log_components,
        has_shaping=bool(pack.reward.shaping),
        reward_factors=factor_names(pack.reward),
        log_reward_factors=pack.reward.composition.log_modifiers,
        intrinsic=pack.reward.intrinsic,
        training=pack.training,
        brain=pack.brain,
        summary=" · ".join(
            [
                symbols.geometry.describe(),
                _pluralise(len(meters), "meter"),
                _pluralise(len(symbols.deployed), "affordance"),
            ]
        ),
        pack=pack,
        geometry=symbols.geometry,
        meters=tuple(meters.values()),
        affordances=tuple(affordance_appearances(affordances, meters)),
        cues=tuple(cues),
        rules=build_rules(pack, symbols, placements, observed, cues, [ending_numbers[death.label] for death in deaths]),
    )


def _pluralise(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _death_label(condition: TerminalCondition) -> str:
    if condition.label:
        return condition.label
    if condition.operator in (">", ">="):
        return f"{condition.meter} too high"
    if condition.value <= 0:
        return f"{condition.meter} ran out"
    return f"{condition.meter} hit {condition.value:g}" if condition.operator == "==" else f"{condition.meter} too low"


def meter_appearances(pack: TownPack) -> dict[str, Appearance]:
    """Return each meter's appearance by its name, in the order of the observation."""
    return {
        bar.name: Appearance(bar.name, bar.color or PALETTE[index % len(PALETTE)], bar.icon)
        for index, bar in enumerate(pack.bars.ordered_bars())
    }


def affordance_appearances(affordances: list[Affordance], meters: dict[str, Appearance]) -> Iterator[Appearance]:
    """Yield each affordance's appearance.

    By default it takes the colour of the meter that it raises most or, if it raises none, one that no meter has.
    """
    taken = {meter.color for meter in meters.values()}
    spare = itertools.cycle([color for color in PALETTE if color not in taken] or PALETTE)
    for affordance in affordances:
        color = affordance.color
        if color is None and (raised := {name: gain for name, gain in max_gains(affordance).items() if name in meters}):
            color = meters[max(raised, key=raised.__getitem__)].color
        yield Appearance(affordance.name, color or next(spare), affordance.icon)
