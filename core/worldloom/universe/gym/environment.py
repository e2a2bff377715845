"""Compile a pack that names a Gymnasium environment."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete

from worldloom.universe.findings import Findings
from worldloom.universe.gym import registry, spaces
from worldloom.universe.gym.checked import CheckedEnv, EnvironmentFault, described
from worldloom.universe.gym.lore import Lore, lore_of
from worldloom.universe.gym.probe import probe
from worldloom.universe.meaning import content_hash
from worldloom.universe.schema.gym import GymFile, GymPack, Termination
from worldloom.universe.town_only import report_unused
from worldloom.universe.universe import Ending, Universe

LONGEST_EPISODE = 100_000
"""The step at which an environment with no time limit is cut off, so that even a stuck agent finishes episodes."""

_USUAL_PACE = 8
_ENGINES = ("mujoco", "Box2D")
_GOOD, _BAD, _NEITHER = "#3ecf9a", "#f06e9c", "#f2c744"


@dataclass(frozen=True, eq=False, kw_only=True)
class GymUniverse(Universe):
    """A compiled pack that stands for a Gymnasium environment."""

    kind: ClassVar[str] = "gym"
    can_be_copied: ClassVar[bool] = False

    pack: GymPack
    spec: EnvSpec
    parts: tuple[spaces.Part, ...]
    action_space: Box | Discrete
    """The environment's own action space."""
    termination: Termination
    can_render: bool
    pace: float
    """Steps a second at which the environment is meant to be watched."""
    repeats: bool
    """Whether the same seed and actions gave the same episodes when probed. Each replay is still checked."""
    uses_global_generators: bool
    is_built_in: bool
    """Whether the environment's code is Gymnasium's own."""

    @property
    def modules(self) -> tuple[str, ...]:
        module = registry.module_of(self.spec)
        engines = [engine for engine in _ENGINES if f".{engine.lower()}." in module]
        return (module.partition(".")[0], *engines)

    def make(self, **more_arguments: Any) -> registry.Env:
        return registry.make(self.spec, self.pack.gym.arguments | more_arguments)

    def make_checked(self, **more_arguments: Any) -> CheckedEnv:
        """Make a new `CheckedEnv` of the environment. Call it within `seeded_global_rng`."""
        try:
            env = self.make(**more_arguments)
        except registry.ANY_ERROR as error:
            raise EnvironmentFault(f"{self.spec.id} cannot be made: it raises {described(error)}") from error
        members, streams = self.observation.members, self.uses_global_generators and not self.is_built_in
        return CheckedEnv(env, self.spec.id, members, masks=self.pack.gym.action_masks, streams=streams)

    def ending_after(self, reward: float) -> int:
        """Return the index in `endings` of an episode that the environment terminated with this reward."""
        return 2 if self.termination == "by_reward" and reward <= 0 else 1

    def is_failure(self, ending: int) -> bool:
        return ending != self.cut_off and ending == (1 if self.termination == "failure" else 2)


def compile_gym(pack: GymPack, findings: Findings) -> GymUniverse:
    report_unused(pack, findings)
    spec = registry.find(pack.gym.id, findings)
    env = probe(spec, pack.gym, findings)
    repeats = env.repeats and not spec.nondeterministic
    if not repeats:
        message = f"{spec.id} does not follow its seed: the same seed and actions may give another episode"
        hint = "recordings keep what happened, but a seed may not give the same run, and resuming begins new episodes"
        findings.warn("NONDETERMINISTIC", registry.ID, message, hint)
    lore, parts = lore_of(spec), spaces.split(env.observation_space)
    actions = spaces.name_actions(env.action_space, lore.actions.split())
    action_bounds = _action_bounds(env.action_space, pack.gym, findings)
    termination = pack.gym.termination or lore.termination
    time_limit, endings = pack.gym.lifespan or spec.max_episode_steps, _endings(termination, lore)
    return GymUniverse(
        source=findings.source,
        hash=content_hash(pack, {}),
        warnings=findings.diagnostics,
        observation=spaces.lay_out(parts, lore.inputs.split(), sensitive=pack.gym.sensitive_inputs),
        action_names=actions,
        action_labels=actions,
        action_bounds=action_bounds,
        lifespan=time_limit or LONGEST_EPISODE,
        endings=endings if time_limit else (*endings, Ending("was cut off", _NEITHER)),
        cut_off=None if time_limit else len(endings),
        success=0 if termination == "failure" else 1,
        reward_terms=("environment",),
        log_reward_terms=pack.drive_as_code.drive_as_code.composition.log_components,
        intrinsic=pack.drive_as_code.drive_as_code.intrinsic,
        training=pack.training,
        brain=pack.brain,
        summary=f"Gymnasium's {spec.id} · {'continuous' if action_bounds else 'discrete'} actions",
        pack=pack,
        spec=spec,
        parts=parts,
        action_space=env.action_space,
        termination=termination,
        can_render="rgb_array" in env.metadata.get("render_modes", ()),
        pace=env.metadata.get("render_fps") or _USUAL_PACE,
        repeats=repeats,
        uses_global_generators=env.uses_global_generators,
        is_built_in=registry.module_of(spec).startswith("gymnasium.envs.") and not spec.additional_wrappers,
    )


def _action_bounds(
    space: Box | Discrete, file: GymFile, findings: Findings
) -> tuple[spaces.Floats, spaces.Floats] | None:
    bounds = spaces.inner_bounds(space) if isinstance(space, Box) else None
    limited = "action_limit" in file.model_fields_set
    if bounds and np.isinf(bounds).any():
        if not limited:
            message = f"some actions have no bound, and are given one at a distance of {file.action_limit:g}"
            findings.warn("UNBOUNDED_ACTIONS", registry.ID, message, "choose the distance with `action_limit`")
        return spaces.closed(*bounds, file.action_limit)
    if limited:
        findings.warn("UNUSED_SETTING", ("gym", "action_limit"), "every action has its own bounds", "remove it")
    return bounds


def _endings(termination: Termination, lore: Lore) -> tuple[Ending, ...]:
    success, failure = Ending(lore.success, _GOOD), Ending(lore.failure, _BAD)
    if termination == "failure":
        return Ending("lasted to the end"), failure
    out_of_time = Ending("ran out of time")
    return (out_of_time, success) if termination == "success" else (out_of_time, success, failure)
