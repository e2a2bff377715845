"""`Ragdoll`, the universe of a humanoid, and the function that compiles it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import ClassVar, Self

import numpy as np

from worldloom.universe.findings import KEY, Findings
from worldloom.universe.games.game import BAD, GOOD
from worldloom.universe.meaning import content_hash
from worldloom.universe.ragdoll.drives import Gearing, check_drives, gearings
from worldloom.universe.ragdoll.senses import layout_of, mirror_of
from worldloom.universe.ragdoll.skeleton import BONES, RATE, mirrored, unsided
from worldloom.universe.schema.body import BodyFile
from worldloom.universe.schema.ragdoll import RagdollPack
from worldloom.universe.schema.task import TaskFile, Weights
from worldloom.universe.town_only import report_unused
from worldloom.universe.universe import Ending, Universe

TERMS = tuple(Weights.model_fields)
INSTALL_HINT = 'install it with: pip install "worldloom[ragdoll]"'
FOOT_THICKNESS = 0.6
"""A foot's thickness as a fraction of its width."""
RUN_UP = 1.0
"""Seconds at the beginning of a move that are not measured."""
_LEAST_MUJOCO = 4, 2


class Verdict(IntEnum):
    """An index into a ragdoll's endings. A member's name, in lower case, is the ending's stored label."""

    PASSED = 0
    FELL = auto()
    HIT_AN_OBSTACLE = auto()
    RAN_OUT_OF_TIME = auto()
    WENT_TOO_SLOWLY = auto()
    WENT_TOO_FAST = auto()
    SHUFFLED = auto()
    HOPPED = auto()
    DID_NOT_RUN = auto()
    DID_NOT_TURN = auto()
    DID_NOT_CROUCH = auto()
    DID_NOT_JUMP = auto()
    BLEW_UP = auto()


_COLORS = (
    *(GOOD, BAD, "#f28c48", "#f2c744", "#5cc8e8", "#7fa6ff", "#b48cf2"),
    *("#d98cd9", "#8fb8a0", "#c9a27a", "#9aa5c9", "#b5c45c", "#ff5c5c"),
)
_ENDINGS = tuple(Ending(verdict.name.lower().replace("_", " "), _COLORS[verdict]) for verdict in Verdict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ragdoll(Universe):
    kind: ClassVar[str] = "ragdoll"
    blow_up: ClassVar[int | None] = Verdict.BLEW_UP
    has_lessons: ClassVar[bool] = True
    cheap_episodes: ClassVar[int] = 50
    world_limit: ClassVar[int] = 65_536

    pack: RagdollPack
    gearings: dict[str, Gearing]
    is_drill: bool = False
    """Whether episodes are training drills, as `practice` in task.yaml sets them, rather than the task itself."""

    def practice(self, earlier: Iterable[Self]) -> list[tuple[Self, float]]:
        plan = self.pack.task.practice
        weights = {stage: stage.pack.task.practice.importance for stage in earlier} if plan.rehearsal else {}
        total = sum(weights.values())
        rehearsed = [(stage._drill(), plan.rehearsal * weight / total) for stage, weight in weights.items() if weight]
        return [(self._drill(), plan.drills * (1 - plan.rehearsal if rehearsed else 1)), *rehearsed]

    def contents(self) -> dict[str, list[str]]:
        return super().contents() | {"bones": list(BONES), "clips": [clip.name for clip in self.pack.motion.clips]}

    def _drill(self) -> Self:
        return replace(self, is_drill=True, lifespan=min(self.lifespan, steps_in(self.pack.task.practice.seconds)))


def has_mujoco() -> bool:
    return find_spec("mujoco") is not None and _mujoco_version() >= _LEAST_MUJOCO


@cache
def _mujoco_version() -> tuple[int, ...]:
    return tuple(map(int, version("mujoco").split(".")[:2]))


def steps_in(seconds: float) -> int:
    return round(seconds * RATE)


def mass_of(body: BodyFile) -> float:
    return sum(getattr(body.bones, unsided(bone)).mass for bone in BONES)


def compile_ragdoll(pack: RagdollPack, findings: Findings) -> Ragdoll:
    _check(pack, findings)
    body, task, reward = pack.body, pack.task, pack.drive_as_code.drive_as_code
    drives = gearings(body, pack.control)
    actions, preset = tuple(drives), pack.control.actions.replace("_", " ")
    layout = layout_of(pack.control.observation, actions, _rough_height(body))
    return Ragdoll(
        source=findings.source,
        hash=content_hash(pack, {}),
        warnings=findings.diagnostics,
        observation=layout,
        action_names=actions,
        action_labels=actions,
        action_bounds=(np.full(len(actions), -1, np.float32), np.ones(len(actions), np.float32)),
        lifespan=steps_in(task.seconds),
        endings=_ENDINGS,
        reward_terms=TERMS,
        log_reward_terms=reward.composition.log_components,
        reward_factors=("imitation",),
        log_reward_factors=True,
        intrinsic=reward.intrinsic,
        case_names=_cases(task),
        symmetries=(mirror_of(layout.names, actions),) if _is_symmetrical(drives) else (),
        training=pack.training,
        brain=pack.brain,
        summary=f"{len(BONES)} bones · {mass_of(body):.0f} kg · {len(actions)} {preset}",
        pack=pack,
        gearings=drives,
    )


def _check(pack: RagdollPack, findings: Findings) -> None:
    if not has_mujoco():
        message = f"a ragdoll needs MuJoCo {_LEAST_MUJOCO[0]}.{_LEAST_MUJOCO[1]} or later, which is not installed"
        findings.error("MISSING_EXTRA", ("body",), message, INSTALL_HINT)
    report_unused(pack, findings)
    check_drives(pack.control, findings)
    task, commands = pack.task, pack.task.commands
    if set(commands.moves) != {"stand"} and commands.pause > 0 and 2 * commands.pause + RUN_UP >= task.seconds:
        message = f"two pauses of {commands.pause:g} s leave too little time for the move in {task.seconds:g} s"
        findings.error("BAD_VALUE", ("task", "commands", "pause"), message, "shorten them, or raise `seconds`")
    if commands.targets and not {"walk", "run"} & set(commands.moves):
        hint = "add walk or run to `moves`"
        findings.warn("UNUSED_SETTING", ("task", "commands", "targets", KEY), "no move goes to the targets", hint)
    findings.end_stage()


def _rough_height(body: BodyFile) -> float:
    """Return the approximate height of the pelvis when standing, in metres."""
    legs = (body.bones.upper_leg.length + body.bones.lower_leg.length) * math.cos(
        math.radians(body.joints.knee.rest) / 2
    )
    return legs + FOOT_THICKNESS * body.bones.foot.width


def _cases(task: TaskFile) -> tuple[str, ...]:
    """Return a name for each combination of move and slope, which evaluations score separately."""
    moves, slopes = dict.fromkeys(task.commands.moves), [f"{slope:g}°" for slope in dict.fromkeys(task.terrain.slopes)]
    if len(slopes) < 2:
        return tuple(moves)
    return tuple(f"{move} at {slope}" if len(moves) > 1 else slope for move in moves for slope in slopes)


def _is_symmetrical(drives: dict[str, Gearing]) -> bool:
    sway = drives.get("waist_roll", Gearing(0, 0, 0))
    return sway.low == -sway.high and all(drives[mirrored(name)] == drive for name, drive in drives.items())
