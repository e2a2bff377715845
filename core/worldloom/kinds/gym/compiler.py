"""Compile a pack that names a Gymnasium environment."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box

from worldloom.kinds.gym import registry, spaces
from worldloom.kinds.gym.checked_env import CheckedEnv, describe_exception
from worldloom.kinds.gym.known_envs import KnownEnv, known_env
from worldloom.kinds.gym.probe import probe_env
from worldloom.kinds.gym.schema import GymFile, GymPack, Termination
from worldloom.universe.findings import Findings
from worldloom.universe.hashing import content_hash
from worldloom.universe.meter_settings import warn_of_meter_settings
from worldloom.universe.spaces import ActionBounds, ActionSpec
from worldloom.universe.universe import FAILURE_COLOR, SUCCESS_COLOR, Ending, Universe
from worldloom.worlds.protocol import EnvError

MAX_EPISODE_STEPS = 100_000
"""The step at which an environment with no time limit is cut off, so that even a stuck agent finishes episodes."""

_DEFAULT_FPS = 8
_PHYSICS_ENGINES = ("mujoco", "Box2D")
_NEUTRAL = "#f2c744"


@dataclass(frozen=True, eq=False, kw_only=True)
class GymUniverse(Universe):
    """A compiled pack that stands for a Gymnasium environment."""

    kind: ClassVar[str] = "gym"
    can_be_copied: ClassVar[bool] = False

    pack: GymPack
    spec: EnvSpec
    subspaces: tuple[spaces.Subspace, ...]
    action_space: spaces.EnvActionSpace
    """The environment's own action space."""
    termination: Termination
    can_render: bool
    render_fps: float
    """Steps a second at which the environment is meant to be watched."""
    is_deterministic: bool
    """Whether the same seed and actions gave the same episodes when probed. Each replay is still checked."""
    uses_global_rng: bool
    is_built_in: bool
    """Whether the environment's code is Gymnasium's own."""

    @property
    def modules(self) -> tuple[str, ...]:
        module = registry.module_of(self.spec)
        engines = [engine for engine in _PHYSICS_ENGINES if f".{engine.lower()}." in module]
        return (module.partition(".")[0], *engines)

    def make(self, **kwargs: Any) -> registry.Env:
        return registry.make(self.spec, self.pack.gym.arguments | kwargs)

    def make_checked(self, **kwargs: Any) -> CheckedEnv:
        """Make a new `CheckedEnv` of the environment. Call it within `seeded_global_rng`."""
        try:
            env = self.make(**kwargs)
        except registry.ANY_ERROR as error:
            raise EnvError(f"{self.spec.id} cannot be made: it raises {describe_exception(error)}") from error
        members, own_rng = self.observation.members, self.uses_global_rng and not self.is_built_in
        return CheckedEnv(env, self.spec.id, members, read_masks=self.pack.gym.action_masks, own_rng=own_rng)

    def ending_after(self, reward: float) -> int:
        """Return the index in `endings` of an episode that the environment terminated with this reward."""
        return 2 if self.termination == "by_reward" and reward <= 0 else 1

    def is_failure(self, ending: int) -> bool:
        return ending != self.cut_off and ending == (1 if self.termination == "failure" else 2)


def compile_gym(pack: GymPack, findings: Findings) -> GymUniverse:
    warn_of_meter_settings(pack, findings)
    spec = registry.find_spec(pack.gym.id, findings)
    traits = probe_env(spec, pack.gym, findings)
    is_deterministic = traits.is_deterministic and not spec.nondeterministic
    if not is_deterministic:
        message = f"{spec.id} does not follow its seed: the same seed and actions may give another episode"
        hint = "recordings keep what happened, but a seed may not give the same run, and resuming begins new episodes"
        findings.warn("NONDETERMINISTIC", registry.ID_PATH, message, hint)
    known, subspaces = known_env(spec), spaces.split_space(traits.observation_space)
    actions = spaces.action_names(traits.action_space, known.actions.split())
    action_bounds = _action_bounds(traits.action_space, pack.gym, findings)
    action_choices = spaces.action_choices(traits.action_space)
    form = ActionSpec.of(actions, bounds=action_bounds, choices=action_choices).form
    termination = pack.gym.termination or known.termination
    time_limit, endings = pack.gym.lifespan or spec.max_episode_steps, _endings(termination, known)
    return GymUniverse(
        source=findings.source,
        hash=content_hash(pack, {}),
        warnings=findings.diagnostics,
        observation=spaces.observation_layout(subspaces, known.inputs.split(), sensitive=pack.gym.sensitive_inputs),
        action_names=actions,
        action_labels=actions,
        action_bounds=action_bounds,
        action_choices=action_choices,
        lifespan=time_limit or MAX_EPISODE_STEPS,
        endings=endings if time_limit else (*endings, Ending("was cut off", _NEUTRAL)),
        cut_off=None if time_limit else len(endings),
        success=0 if termination == "failure" else 1,
        reward_terms=("environment",),
        log_reward_terms=pack.drive_as_code.drive_as_code.composition.log_components,
        intrinsic=pack.drive_as_code.drive_as_code.intrinsic,
        training=pack.training,
        brain=pack.brain,
        summary=f"Gymnasium's {spec.id} · {form} actions",
        pack=pack,
        spec=spec,
        subspaces=subspaces,
        action_space=traits.action_space,
        termination=termination,
        can_render="rgb_array" in traits.metadata.get("render_modes", ()),
        render_fps=traits.metadata.get("render_fps") or _DEFAULT_FPS,
        is_deterministic=is_deterministic,
        uses_global_rng=traits.uses_global_rng,
        is_built_in=registry.module_of(spec).startswith("gymnasium.envs.") and not spec.additional_wrappers,
    )


def _action_bounds(space: spaces.EnvActionSpace, file: GymFile, findings: Findings) -> ActionBounds | None:
    bounds = spaces.inner_bounds(space) if isinstance(space, Box) else None
    limited = "action_limit" in file.model_fields_set
    if bounds and np.isinf(bounds).any():
        if not limited:
            message = f"some actions have no bound, and are given one at a distance of {file.action_limit:g}"
            findings.warn("UNBOUNDED_ACTIONS", registry.ID_PATH, message, "choose the distance with `action_limit`")
        return spaces.finite_bounds(*bounds, file.action_limit)
    if limited:
        findings.warn("UNUSED_SETTING", ("gym", "action_limit"), "every action has its own bounds", "remove it")
    return bounds


def _endings(termination: Termination, known: KnownEnv) -> tuple[Ending, ...]:
    success, failure = Ending(known.success, SUCCESS_COLOR), Ending(known.failure, FAILURE_COLOR)
    if termination == "failure":
        return Ending("lasted to the end"), failure
    out_of_time = Ending("ran out of time")
    return (out_of_time, success) if termination == "success" else (out_of_time, success, failure)
