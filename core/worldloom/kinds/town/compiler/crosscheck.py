"""Pass 4: check that the parts of a pack make sense together, and warn of settings that have no effect."""

from graphlib import CycleError, TopologicalSorter

from worldloom.kinds.town.compiler.actions import discretization
from worldloom.kinds.town.compiler.affordance_use import resolve_use
from worldloom.kinds.town.compiler.feasibility import check_feasibility
from worldloom.kinds.town.compiler.formulas.rewards import factor_names
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.schema.affordances import (
    INTERACTION_TYPES,
    Affordance,
    Cooldown,
    MeterGated,
    MultiTick,
    Prerequisite,
    Probabilistic,
)
from worldloom.kinds.town.schema.cascades import MODULATIONS
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.diagnostics import join_names, suggest
from worldloom.universe.findings import KEY, Findings, PackPath
from worldloom.universe.schema import shaping
from worldloom.universe.schema.reward import Extrinsic, coverage_error

_CLOCK_HINT = "set environment.enable_temporal_mechanics in training.yaml"
EXTRINSIC_KEYS = {
    "constant_base_with_shaped_bonus": ("base_reward", "bar_bonuses", "variable_bonuses"),
    **dict.fromkeys(("multiplicative", "additive_unweighted"), ("base", "bars")),
    **dict.fromkeys(("weighted_sum", "polynomial", "threshold_based", "hybrid"), ("base", "bar_bonuses")),
    "aggregation": ("base", "bars", "operation"),
    "vfs_variable": ("base", "variable_bonuses"),
}
"""The keys that the formula of each type of extrinsic reward reads."""


def crosscheck(pack: TownPack, symbols: SymbolTable, findings: Findings) -> None:
    _check_space(pack, symbols, findings)
    _check_cascades(pack, findings)
    for number, affordance in enumerate(pack.affordances.affordances):
        _check_interaction_type(affordance, pack.clock, ("affordances", "affordances", number), findings)
        _check_capabilities(affordance, ("affordances", "affordances", number), findings)
    for number in symbols.deployed:
        _check_use(pack.affordances.affordances[number], pack.clock, ("affordances", "affordances", number), findings)
    _check_prerequisites(pack, symbols, findings)
    _check_cues(pack, findings)
    _check_reward(pack, symbols, findings)
    _check_epsilon_decay(pack, findings)
    check_feasibility(pack, symbols, findings)


def _check_space(pack: TownPack, symbols: SymbolTable, findings: Findings) -> None:
    geometry, environment = symbols.geometry, pack.environment
    block = ("substrate", pack.substrate.block_name)
    if environment.partial_observability and geometry.kind != "grid":
        message = f"a partial view needs a 2-D or 3-D grid, and the space is {geometry.describe()}"
        hint = "switch it off, and choose what is seen with exposed_observations"
        findings.error("BAD_VALUE", ("training", "environment", "partial_observability"), message, hint)
    elif environment.partial_observability and environment.vision_range == 0:
        message = "with a vision range of 0 the agent sees only its own cell"
        findings.warn("BLIND", ("training", "environment", "vision_range"), message, "raise it to 1 or more")
    if environment.interaction == "nearest" and not geometry.axes and len(symbols.deployed) > 1:
        message = "with no space, none is nearer than another, so INTERACT always takes the first usable affordance"
        hint = "use `per_affordance` to let the agent choose"
        findings.warn("UNUSED_SETTING", ("training", "environment", "interaction"), message, hint)
    if geometry.axes >= 10:
        message = f"with {geometry.axes} axes, a random walk will hardly ever meet an affordance"
        findings.warn("MANY_AXES", block, message, "observe affordance_offsets, and add an approach_reward")
    if space := pack.substrate.continuous:
        if space.interaction_radius < space.movement_delta:
            message = "the radius is shorter than a move, so the agent can step over an affordance"
            findings.warn("SHORT_REACH", (*block, "interaction_radius"), message, "raise it, or lower movement_delta")
        if space.action_discretization and not discretization(pack):
            message = "action_discretization acts only in 2-D"
            findings.warn("UNUSED_SETTING", (*block, "action_discretization"), message, "remove it")


def _check_cascades(pack: TownPack, findings: Findings) -> None:
    cascades, order = pack.cascades.cascades, pack.cascades.execution_order
    graph: TopologicalSorter[str] = TopologicalSorter()
    for cascade in cascades:
        graph.add(cascade.target, cascade.source)
    try:
        graph.prepare()
    except CycleError as error:
        cycle = error.args[1]
        number = next(n for n, cascade in enumerate(cascades) if [cascade.source, cascade.target] == cycle[:2])
        message = f"the cascades form a loop: {' → '.join(cycle)}"
        findings.error("UAC-VAL-003", ("cascades", "cascades", number, "target"), message, "remove one of them")
    passes = set(order) - {MODULATIONS}
    for number, cascade in enumerate(cascades):
        if order and cascade.category not in passes and not findings.is_full("warning"):
            message = "this cascade never fires: its category is not in execution_order"
            hint = suggest(cascade.category or "", passes, "List its category there, or remove execution_order.")
            findings.warn("UNUSED_SETTING", ("cascades", "cascades", number, "category"), message, hint)
    known = {MODULATIONS, *(cascade.category for cascade in cascades if cascade.category)}
    for number, name in enumerate(order):
        if name not in known and not findings.is_full("warning"):
            message = f'no cascade has the category "{name}"'
            hint = suggest(name, known - set(order), f"An entry is a category, or `{MODULATIONS}`.")
            findings.warn("UNUSED_SETTING", ("cascades", "execution_order", number), message, hint)


def _check_interaction_type(affordance: Affordance, clock: bool, path: PackPath, findings: Findings) -> None:
    name, kind, duration = affordance.name, affordance.interaction_type, affordance.duration_ticks
    if kind not in INTERACTION_TYPES:
        message = f'"{kind}" is not an interaction type, so {name} is played as instant'
        hint = suggest(kind, INTERACTION_TYPES, f"There are {join_names(INTERACTION_TYPES)}.")
        findings.warn("UAC-VAL-008", (*path, "interaction_type"), message, hint)
    if duration < 1 and not affordance.is_instant:
        outcome = "a use is never completed" if clock else f"its per_tick is multiplied by {duration}"
        message = f"{name} lasts {duration} ticks, so {outcome}"
        findings.warn("UAC-VAL-008", (*path, "duration_ticks"), message, "make it 1 or more")


def _check_capabilities(affordance: Affordance, path: PackPath, findings: Findings) -> None:
    name, pipeline, seen = affordance.name, affordance.effect_pipeline, set()
    for number, capability in enumerate(affordance.capabilities):
        at = (*path, "capabilities", number, "type")
        if capability.type in seen and not isinstance(capability, MeterGated | Prerequisite):
            hint = f"keep one: only the {'longest' if isinstance(capability, Cooldown) else 'first'} counts"
            findings.warn("UAC-VAL-008", at, f"{name} has the capability {capability.type} twice", hint)
        seen.add(capability.type)
        if isinstance(capability, MeterGated):
            _check_gate(capability, at[:-1], findings)
        if isinstance(capability, MultiTick) and affordance.interaction_type == "instant":
            findings.error("UAC-VAL-008", at, f"{name} is instant, so it cannot be multi_tick", "remove one of the two")
        elif isinstance(capability, MultiTick) and not (pipeline.per_tick or pipeline.on_completion):
            message = f"{name} is multi_tick, but its ticks give nothing"
            findings.error("UAC-VAL-008", at, message, "add per_tick or on_completion to its effect_pipeline")
        elif isinstance(capability, Probabilistic) and not (pipeline.on_completion and pipeline.on_failure):
            message = f"{name} is probabilistic, but lacks one of its two outcomes"
            findings.error("UAC-VAL-011", at, message, "give its effect_pipeline both on_completion and on_failure")


def _check_gate(gate: MeterGated, path: PackPath, findings: Findings) -> None:
    for key, bound in (("min", gate.min), ("max", gate.max)):
        if bound is not None and not 0 <= bound <= 1:
            message = f"{key} is {bound:g}, but {gate.meter} runs from 0 to 1"
            findings.warn("UAC-VAL-007", (*path, key), message, "give it as a share of the whole meter")


def _check_use(affordance: Affordance, clock: bool, path: PackPath, findings: Findings) -> None:
    name, use = affordance.name, resolve_use(affordance, clock)
    only_start = (
        "with the clock off, an instant use, or one with on_start, gives on_start alone; move it there, or "
        f"{_CLOCK_HINT}"
    )
    reasons = {
        "per_tick": only_start,
        "on_completion": only_start,
        "on_failure": "only a use with the probabilistic capability can fail",
        "on_early_exit": "only a use of several ticks, with the clock on, can be left early",
    }
    for key, reason in reasons.items():
        if getattr(affordance.effect_pipeline, key) and key not in use.effects:
            findings.warn("UAC-VAL-008", (*path, "effect_pipeline", key), f"{name} never gives its {key}", reason)
    if not use.costs and (affordance.costs or affordance.costs_per_tick):
        unused, charged = ("costs", "costs_per_tick") if clock else ("costs_per_tick", "costs")
        hint = f"with the clock {'on' if clock else 'off'}, a use pays `{charged}`"
        findings.warn("UAC-VAL-008", (*path, unused), f"{name} never charges its {unused}", hint)
    for mode_name, mode in affordance.modes.items():
        if mode.hours and not clock:
            message = f"the mode {mode_name} has hours, but the clock is off"
            findings.warn("UNUSED_SETTING", (*path, "modes", mode_name), message, _CLOCK_HINT)


def _check_prerequisites(pack: TownPack, symbols: SymbolTable, findings: Findings) -> None:
    affordances = pack.affordances.affordances
    needs = {
        number: {
            symbols.affordances[name]
            for capability in affordances[number].capabilities_of(Prerequisite)
            for name in capability.required_affordances
        }
        for number in symbols.deployed
    }
    attainable: set[int] = set()
    while ready := {number for number, needed in needs.items() if number not in attainable and needed <= attainable}:
        attainable |= ready
    for number in needs.keys() - attainable:
        blockers = join_names(affordances[other].name for other in sorted(needs[number] - attainable))
        message = f"{affordances[number].name} can never be used: it needs {blockers} first"
        path = ("affordances", "affordances", number, "capabilities")
        findings.warn("UAC-VAL-010", path, message, "deploy what it needs, and look for prerequisites that form a loop")


def _check_cues(pack: TownPack, findings: Findings) -> None:
    for meter, cues in pack.cues.visual_cues.items():
        if error := coverage_error(cue.range for cue in cues):
            findings.error("UAC-VAL-009", ("cues", "visual_cues", meter), error, "cover 0 to 1 exactly once")


def _check_reward(pack: TownPack, symbols: SymbolTable, findings: Findings) -> None:
    def unused(message: str, hint: str, *at: str | int) -> None:
        findings.warn("UNUSED_SETTING", ("drive_as_code", "drive_as_code", *at), message, hint)

    reward, extrinsic = pack.reward, pack.reward.extrinsic
    read = EXTRINSIC_KEYS[extrinsic.type]
    for key in {key for keys in EXTRINSIC_KEYS.values() for key in keys}.difference(read):
        if getattr(extrinsic, key) != Extrinsic.model_fields[key].default:
            hint = f"that type reads {join_names(read)}; choose another `type`, or remove this"
            unused(f"the type {extrinsic.type} ignores `{key}`", hint, "extrinsic", key, KEY)
    for number, term in enumerate(reward.shaping):
        if isinstance(term, shaping.TimingBonus) and not pack.clock:
            unused("a timing bonus never pays with the clock off", _CLOCK_HINT, "shaping", number, "type")
        elif isinstance(term, shaping.ApproachReward) and not symbols.geometry.axes:
            message = "with no space there is nothing to approach, so this pays the same whatever the agent does"
            unused(message, "remove it, or use a completion_bonus", "shaping", number, "type")
    wanted = {*extrinsic.apply_modifiers, *factor_names(reward)}
    for name in reward.modifiers:
        if name not in wanted:
            message = f"nothing applies the modifier {name}, and log_modifiers is off"
            unused(message, "list it in an `apply_modifiers`, or remove it", "modifiers", name, KEY)


def _check_epsilon_decay(pack: TownPack, findings: Findings) -> None:
    training = pack.training.training
    if training.epsilon_decay and not 0.95 <= training.epsilon_decay <= 0.999:
        message = f"exploration will fade very {'fast' if training.epsilon_decay < 0.95 else 'slowly'}"
        findings.warn("EPSILON_DECAY", ("training", "training", "epsilon_decay"), message, "0.95 to 0.999 is usual")
