"""`Ragdoll`, the universe of a humanoid, and the function that compiles it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import ClassVar, Self

import numpy as np

from worldloom.kinds.ragdoll.compiler.action_scales import ActionScale, action_scales, check_drives
from worldloom.kinds.ragdoll.compiler.observation import mirror_symmetry, observation_layout
from worldloom.kinds.ragdoll.constants import WARM_UP_SECONDS, RagdollEnding, seconds_to_steps
from worldloom.kinds.ragdoll.schema.body import BodyFile
from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom.kinds.ragdoll.schema.task import TaskFile, Weights
from worldloom.kinds.ragdoll.skeleton import BONES, mirror_name, without_side
from worldloom.universe.findings import KEY, Findings
from worldloom.universe.hashing import content_hash
from worldloom.universe.meter_settings import warn_of_meter_settings
from worldloom.universe.universe import FAILURE_COLOR, SUCCESS_COLOR, Ending, Universe

REWARD_TERMS = tuple(Weights.model_fields)
INSTALL_HINT = 'install it with: pip install "worldloom[ragdoll]"'
FOOT_THICKNESS = 0.6
"""A foot's thickness as a fraction of its width."""
_MIN_MUJOCO_VERSION = 4, 2


_COLORS = (
    *(SUCCESS_COLOR, FAILURE_COLOR, "#f28c48", "#f2c744", "#5cc8e8", "#7fa6ff", "#b48cf2"),
    *("#d98cd9", "#8fb8a0", "#c9a27a", "#9aa5c9", "#b5c45c", "#ff5c5c"),
)
_ENDINGS = tuple(Ending(ending.name.lower().replace("_", " "), _COLORS[ending]) for ending in RagdollEnding)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ragdoll(Universe):
    kind: ClassVar[str] = "ragdoll"
    unstable_ending: ClassVar[int | None] = RagdollEnding.BLEW_UP
    has_lessons: ClassVar[bool] = True
    cheap_episodes: ClassVar[int] = 50
    max_worlds: ClassVar[int] = 65_536

    pack: RagdollPack
    action_scales: dict[str, ActionScale]
    is_drill: bool = False
    """Whether episodes are training drills, as `practice` in task.yaml sets them, rather than the task itself."""

    def task_mix(self, earlier: Iterable[Self]) -> list[tuple[Self, float]]:
        practice = self.pack.task.practice
        weights = {stage: stage.pack.task.practice.importance for stage in earlier} if practice.rehearsal else {}
        total = sum(weights.values())
        rehearsed = [
            (stage._as_drill(), practice.rehearsal * weight / total) for stage, weight in weights.items() if weight
        ]
        return [(self._as_drill(), practice.drills * (1 - practice.rehearsal if rehearsed else 1)), *rehearsed]

    def contents(self) -> dict[str, list[str]]:
        return super().contents() | {"bones": list(BONES), "clips": [clip.name for clip in self.pack.motion.clips]}

    def _as_drill(self) -> Self:
        return replace(
            self, is_drill=True, lifespan=min(self.lifespan, seconds_to_steps(self.pack.task.practice.seconds))
        )


def has_mujoco() -> bool:
    return find_spec("mujoco") is not None and _mujoco_version() >= _MIN_MUJOCO_VERSION


@cache
def _mujoco_version() -> tuple[int, ...]:
    return tuple(map(int, version("mujoco").split(".")[:2]))


def total_mass(body: BodyFile) -> float:
    return sum(getattr(body.bones, without_side(bone)).mass for bone in BONES)


def compile_ragdoll(pack: RagdollPack, findings: Findings) -> Ragdoll:
    _check(pack, findings)
    body, task, reward = pack.body, pack.task, pack.drive_as_code.drive_as_code
    scales = action_scales(body, pack.control)
    actions, preset = tuple(scales), pack.control.actions.replace("_", " ")
    layout = observation_layout(pack.control.observation, actions, _approx_pelvis_height(body))
    return Ragdoll(
        source=findings.source,
        hash=content_hash(pack, {}),
        warnings=findings.diagnostics,
        observation=layout,
        action_names=actions,
        action_labels=actions,
        action_bounds=(np.full(len(actions), -1, np.float32), np.ones(len(actions), np.float32)),
        lifespan=seconds_to_steps(task.seconds),
        endings=_ENDINGS,
        reward_terms=REWARD_TERMS,
        log_reward_terms=reward.composition.log_components,
        reward_factors=("imitation",),
        log_reward_factors=True,
        intrinsic=reward.intrinsic,
        case_names=_case_names(task),
        symmetries=(mirror_symmetry(layout.names, actions),) if _is_symmetrical(scales) else (),
        training=pack.training,
        brain=pack.brain,
        summary=f"{len(BONES)} bones · {total_mass(body):.0f} kg · {len(actions)} {preset}",
        pack=pack,
        action_scales=scales,
    )


def _check(pack: RagdollPack, findings: Findings) -> None:
    if not has_mujoco():
        message = (
            f"a ragdoll needs MuJoCo {_MIN_MUJOCO_VERSION[0]}.{_MIN_MUJOCO_VERSION[1]} or later, which is not installed"
        )
        findings.error("MISSING_EXTRA", ("body",), message, INSTALL_HINT)
    warn_of_meter_settings(pack, findings)
    check_drives(pack.control, findings)
    task, commands = pack.task, pack.task.commands
    if set(commands.moves) != {"stand"} and commands.pause > 0 and 2 * commands.pause + WARM_UP_SECONDS >= task.seconds:
        message = f"two pauses of {commands.pause:g} s leave too little time for the move in {task.seconds:g} s"
        findings.error("BAD_VALUE", ("task", "commands", "pause"), message, "shorten them, or raise `seconds`")
    if commands.targets and not {"walk", "run"} & set(commands.moves):
        hint = "add walk or run to `moves`"
        findings.warn("UNUSED_SETTING", ("task", "commands", "targets", KEY), "no move goes to the targets", hint)
    findings.raise_if_errors()


def _approx_pelvis_height(body: BodyFile) -> float:
    """Return the approximate height of the pelvis when standing, in metres."""
    legs = (body.bones.upper_leg.length + body.bones.lower_leg.length) * math.cos(
        math.radians(body.joints.knee.rest) / 2
    )
    return legs + FOOT_THICKNESS * body.bones.foot.width


def _case_names(task: TaskFile) -> tuple[str, ...]:
    """Return a name for each combination of move and slope, which evaluations score separately."""
    moves, slopes = dict.fromkeys(task.commands.moves), [f"{slope:g}°" for slope in dict.fromkeys(task.terrain.slopes)]
    if len(slopes) < 2:
        return tuple(moves)
    return tuple(f"{move} at {slope}" if len(moves) > 1 else slope for move in moves for slope in slopes)


def _is_symmetrical(scales: dict[str, ActionScale]) -> bool:
    waist_roll = scales.get("waist_roll", ActionScale(0, 0, 0))
    return waist_roll.low == -waist_roll.high and all(
        scales[mirror_name(name)] == scale for name, scale in scales.items()
    )
