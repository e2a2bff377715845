"""Warn of settings in the shared files that have an effect only in a kind that has meters, such as the town."""

from typing import Any

from worldloom.universe.findings import KEY, Findings, PackPath

_OWN_RULES = "it has its own rules, which are set in {file}"
_OWN_REWARD = "it pays its own reward, and only `intrinsic` adds to it"
_NO_DIFFICULTY = "difficulty scales a town's meters; use `stages` whose `overrides` change {file}"
_NO_METERS = "modifiers follow a town's meters"

METER_SETTINGS = {
    "training.environment": _OWN_RULES,
    "training.training.enabled_actions": _OWN_RULES,
    "training.training.allow_unfeasible_universe": "only towns are checked for feasibility",
    "training.curriculum.max_steps_per_episode": "the length of an episode follows from {file}",
    "training.curriculum.difficulty": _NO_DIFFICULTY,
    "drive_as_code.drive_as_code.extrinsic": _OWN_REWARD,
    "drive_as_code.drive_as_code.shaping": _OWN_REWARD,
    "drive_as_code.drive_as_code.retirement_bonus": _OWN_REWARD,
    "drive_as_code.drive_as_code.composition.normalize": _OWN_REWARD,
    "drive_as_code.drive_as_code.composition.clip": _OWN_REWARD,
    "drive_as_code.drive_as_code.composition.log_modifiers": _NO_METERS,
    "drive_as_code.drive_as_code.modifiers": _NO_METERS,
    "drive_as_code.drive_as_code.intrinsic.apply_modifiers": _NO_METERS,
}
"""The address of each such setting, and the hint of its warning."""


def warn_of_meter_settings(pack: Any, findings: Findings) -> None:
    """Warn of each such setting that a pack gives although its kind has no meters. `pack` is its parsed files."""
    if (kind := findings.source.kind).has_meters:
        return

    def report(subject: str, path: PackPath, hint: str) -> None:
        message = f"{subject} has no effect on {kind.noun}"
        findings.warn("UNUSED_SETTING", (*path, KEY), message, hint.format(file=f"{kind.required[0]}.yaml"))

    curriculum = pack.training.curriculum
    stages = {("training", "curriculum", "stages", number): stage for number, stage in enumerate(curriculum.stages)}
    for address, hint in METER_SETTINGS.items():
        stem, *keys = address.split(".")
        if _is_stated(getattr(pack, stem), keys):
            report(f"`{keys[-1]}`", (stem, *keys), hint)
        for path, stage in stages.items():
            for override in stage.overrides:
                if f"{override}.".startswith(f"{address}."):
                    report(f"`{keys[-1]}`", (*path, "overrides", override), hint)
    for path, stage in stages.items():
        if "difficulty" in stage.model_fields_set:
            report("`difficulty`", (*path, "difficulty"), _NO_DIFFICULTY)
    if curriculum.kind == "adversarial":
        report("an adversarial curriculum", ("training", "curriculum"), _NO_DIFFICULTY)


def _is_stated(section: Any, keys: list[str]) -> bool:
    return not keys or (keys[0] in section.model_fields_set and _is_stated(getattr(section, keys[0]), keys[1:]))
