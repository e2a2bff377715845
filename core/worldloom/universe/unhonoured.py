"""Warn of settings that are valid but that training does not act on."""

from collections.abc import Callable

from worldloom.universe.findings import Findings
from worldloom.universe.schema.pack import Pack

_SETTINGS: dict[str, tuple[Callable[[Pack], object], str]] = {
    "drive_as_code.drive_as_code.intrinsic.strategy": (
        lambda pack: pack.reward.intrinsic.strategy != "none",
        "training adds no novelty to the reward",
    ),
    "drive_as_code.drive_as_code.composition.log_modifiers": (
        lambda pack: (
            "log_modifiers" in pack.reward.composition.model_fields_set and pack.reward.composition.log_modifiers
        ),
        "a run's metrics hold the reward's terms, but not its modifiers",
    ),
    "training.training.device": (
        lambda pack: pack.training.training.device in ("cuda", "mps"),
        "training runs on the CPU",
    ),
    "training.exploration": (
        lambda pack: pack.training.exploration.model_fields_set,
        "these settings shape the novelty reward, and training adds none",
    ),
    "training.curriculum": (
        lambda pack: pack.training.curriculum.model_fields_set - {"max_steps_per_episode"},
        "max_steps_per_episode counts, but there are no stages: training runs at full difficulty from the start",
    ),
    "training.recording": (
        lambda pack: (pack.training.recording or {}).get("enabled") is True,
        "a run keeps no episodes; `worldloom export RUN --video FILE` films a new one",
    ),
    "brain.architecture.type": (
        lambda pack: pack.brain.architecture and pack.brain.architecture.type != "feedforward",
        "training uses the learner's default feed-forward network",
    ),
    "brain.replay.prioritized": (
        lambda pack: pack.brain.replay.prioritized,
        "DQN draws every remembered step with the same chance",
    ),
}
"""For each setting: whether a pack asks for it, and what happens instead."""


def warn_unhonoured(pack: Pack, findings: Findings) -> None:
    for setting, (is_asked_for, instead) in _SETTINGS.items():
        if is_asked_for(pack):
            path = tuple(setting.split("."))
            findings.warn("NOT-HONOURED", path, f"{'.'.join(path[-2:])} is not yet honoured", instead)
