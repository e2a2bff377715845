"""Turn any kind of curriculum into a list of stages, and check that one network can play them all."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.learners import BUILT_IN_LEARNERS, learner_names
from worldloom.universe import editing
from worldloom.universe.compatibility import find_incompatibilities
from worldloom.universe.diagnostics import PackError
from worldloom.universe.findings import KEY, Findings, PackPath
from worldloom.universe.overrides import apply_override
from worldloom.universe.schema.base import infer_types
from worldloom.universe.schema.curriculum import Curriculum, Milestone, Stage
from worldloom.universe.schema.learners import learner_schema
from worldloom.universe.source.pack_source import PackSource
from worldloom.universe.universe import Universe

_CURRICULUM = ("training", "curriculum")
_ADVERSARIAL_DIFFICULTIES = {"Gentle": 0.2, "Moderate": 0.5, "Hard": 0.8, "Full needs": 1.0, "Sparse reward": 1.0}
_NO_SHAPING: dict[str, list[str]] = {"drive_as_code.drive_as_code.shaping": []}
_DEFAULT_ADVANCE, _DEFAULT_RETREAT = 0.7, 0.3
_TYPE_BY_KEY = {
    "difficulty": "static",
    "stages": "staged",
    **dict.fromkeys(("survival_advance_threshold", "survival_retreat_threshold", "entropy_gate"), "adversarial"),
}
_RUN_WIDE_SETTINGS = (
    *(f"training.{key}" for key in ("population", "recording", "run_metadata")),
    *(f"training.training.{key}" for key in ("device", "max_episodes", "sequence_length")),
    *(f"training.curriculum.{key}" for key in ("type", "min_steps_at_stage", *_TYPE_BY_KEY)),
    *(f"brain.{key}" for key in ("algorithm", "architecture", "replay.capacity", "replay.prioritized")),
)

CompileFn = Callable[[PackSource], Universe]
"""A function that compiles a pack and ignores its curriculum stages."""


def run_wide_settings(plugins: Collection[str]) -> set[str]:
    """Return the addresses that a stage cannot override, with those of the learners among `plugins`."""
    learners = [learner_schema(name) for name in learner_names() if name in BUILT_IN_LEARNERS or name in plugins]
    return {*_RUN_WIDE_SETTINGS, *(address for each in learners for address in each.addresses_of(each.fixed_fields))}


def with_stages(universe: Universe, compile_plain: CompileFn, findings: Findings) -> Universe:
    """Return the universe with its `stages` filled in. An input counts as varying if it varies in any stage."""
    curriculum = universe.training.curriculum
    for key, kind in _TYPE_BY_KEY.items():
        if kind != curriculum.kind and getattr(curriculum, key) != Curriculum.model_fields[key].default:
            hint = f"only a curriculum of type {kind} uses it"
            findings.warn(
                "UNUSED_SETTING", (*_CURRICULUM, key, KEY), f"{key} is ignored: the type is {curriculum.kind}", hint
            )
    varies = universe.observation.varies
    for number, stage in enumerate(curriculum.stages if curriculum.kind == "staged" else []):
        if variant := _compile_stage(universe, stage, compile_plain, (*_CURRICULUM, "stages", number), findings):
            varies = np.logical_or(varies, variant.observation.varies)
    findings.raise_if_errors()
    return replace(
        universe,
        stages=tuple(_with_default_name(stage, number) for number, stage in enumerate(_list_stages(universe), 1)),
        observation=replace(universe.observation, varies=varies),
        warnings=findings.diagnostics,
    )


def _list_stages(universe: Universe) -> list[Stage]:
    curriculum = universe.training.curriculum
    min_steps = [Milestone(metric="steps", above=steps)] if (steps := curriculum.min_steps_at_stage) else []
    match curriculum.kind:
        case "static":
            return [Stage(name="Static", difficulty=curriculum.difficulty)]
        case "staged":
            stages = curriculum.stages
        case "adversarial":
            stages = _adversarial_stages(curriculum, has_shaping=universe.has_shaping)
    return [
        stage.model_copy(
            update={
                key: milestones + min_steps for key in ("advance", "retreat") if (milestones := getattr(stage, key))
            }
        )
        for stage in stages
    ]


def _adversarial_stages(curriculum: Curriculum, *, has_shaping: bool) -> list[Stage]:
    """Return the five stages of Townlet's adversarial curriculum.

    If only one threshold is given, the other is derived from it.
    """
    high, low = curriculum.survival_advance_threshold, curriculum.survival_retreat_threshold
    if high is None:
        high = _DEFAULT_ADVANCE if low is None or low < _DEFAULT_ADVANCE else (1 + low) / 2
    advance = [Milestone.model_construct(metric="survival", above=high)]
    if curriculum.entropy_gate is not None:
        advance.append(Milestone(metric="entropy", below=curriculum.entropy_gate))
    retreat = [Milestone(metric="survival", below=high * _DEFAULT_RETREAT / _DEFAULT_ADVANCE if low is None else low)]
    stages = [
        Stage(name=name, difficulty=difficulty, advance=advance, retreat=retreat)
        for name, difficulty in _ADVERSARIAL_DIFFICULTIES.items()
    ]
    return [*stages[:-1], stages[-1].model_copy(update={"overrides": _NO_SHAPING if has_shaping else {}})]


def _with_default_name(stage: Stage, number: int) -> Stage:
    return stage.model_copy(update={"name": stage.name or f"Stage {number}"})


def _compile_stage(
    universe: Universe, stage: Stage, compile_plain: CompileFn, path: PackPath, findings: Findings
) -> Universe | None:
    """Compile the pack with a stage's overrides. Return None if they change nothing, or cause an error."""
    source, path = universe.source, (*path, "overrides")
    for (address, value), change in zip(stage.overrides.items(), stage.override_strings(), strict=True):
        try:
            if fixed := _run_wide_setting_in(universe, address, value):
                hint = "it holds for a whole run; set it in the pack itself"
                # A run's own pack must still open. The trainer refuses a stage that it cannot play.
                report = findings.warn if source.run else findings.error
                report("BAD_STAGE", (*path, address, KEY), f"a stage cannot change {fixed}", hint)
                if not source.run:
                    continue
            source = apply_override(source, change)
        except WorldloomError as error:
            message, _, hint = str(error).partition("\nhint: ")
            findings.error("BAD_STAGE", (*path, address, KEY), message, hint or "write it as file.key.path: value")
    if source is universe.source:
        return None
    try:
        variant = compile_plain(source)
    except PackError as error:
        for cause in error.diagnostics:
            if cause.severity == "error":
                findings.error("BAD_STAGE", path, f"with these overrides, {cause.message} ({cause.file})", cause.hint)
        return None
    if differences := find_incompatibilities(universe, variant):
        message = f"one network plays every stage, but here {'; '.join(differences)}"
        findings.error("BAD_STAGE", path, message, "leave the observation and the actions as they are")
        return None
    known = {warning.excerpt for warning in universe.warnings}
    for warning in variant.warnings:
        if warning.code == "POSITION_SHARE" and warning.excerpt not in known:
            findings.warn(warning.code, path, f"with these overrides, {warning.message}", warning.hint)
    return variant


def _run_wide_setting_in(universe: Universe, address: str, value: Any) -> str | None:
    """Return the address of a run-wide setting that an override changes, whether it names that or a section above."""
    fixed_addresses = run_wide_settings([universe.brain.learner, *address.split(".")[1:2]])
    if any(f"{address}.".startswith(f"{fixed}.") for fixed in fixed_addresses):
        return address
    for fixed in sorted(fixed_addresses):
        if fixed.startswith(f"{address}."):
            given = value
            for key in fixed.removeprefix(f"{address}.").split("."):
                given = given.get(key) if isinstance(given, dict) else None
            written = editing.raw_value(universe.source, fixed.split("."))
            if given is not None and infer_types(given) != infer_types(written):
                return fixed
    return None
