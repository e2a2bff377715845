"""A batch of Gymnasium environments, stepped one after another.

An environment has no state to save. So each episode has a seed of its own, and the way back to any moment
of it is to replay its actions from that seed.
"""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe import Universe, limits
from worldloom.universe.gym.environment import GymUniverse
from worldloom.worlds.gym.showing import Camera, action_label, show
from worldloom.worlds.gym.translation import checked_actions, native_actions, observation_writer
from worldloom.worlds.protocol import Flags, Outcome, State
from worldloom.worlds.scene import Scene

_RUNNING, _OUT_OF_TIME = -1, 0
_SEEDS = 2**32
"""Some environments refuse a larger seed."""
_MOST_WORLDS = 65_536
"""Each is a Python object of a size that nobody can tell beforehand."""


class GymWorld:
    """A world whose episode has ended stands still until it is reset, since Gymnasium leaves that step undefined."""

    def __init__(self, universe: GymUniverse, count: int, *, seed: int = 0) -> None:
        row_bytes = 4 * universe.observation.size + len(universe.action_names)
        most = min(_MOST_WORLDS, limits.BATCH_BYTES // row_bytes)
        if not 1 <= count <= most:
            raise WorldloomError(f"cannot make {count:,} worlds of {universe.name}: there is room for 1 to {most:,}")
        self.universe: Universe = universe
        self.count = count
        self.difficulty = np.ones(count, np.float32)
        self._gym = universe
        self._write = observation_writer(universe)
        self._envs = [universe.make() for _ in range(count)]
        self._camera = Camera(universe)
        self._drawable: set[int] = set()
        self._next_seeds = [0] * count
        self._seeds = [0] * count
        self._histories: list[list[Any]] = [[] for _ in range(count)]
        self._latest: list[Any] = [None] * count  # observations, as the environments gave them
        self._rewards = [0.0] * count
        self._scores = [0.0] * count
        self._endings = [_RUNNING] * count
        self.renew_buffers()
        self.seed(seed)
        self.reset()

    def seed(self, seed: int) -> None:
        if seed < 0:
            raise WorldloomError(f"a seed cannot be negative, and this one is {seed}")
        self._next_seeds = np.random.SeedSequence(seed).generate_state(self.count).tolist()

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        if options and dict(options) != {"difficulty": 1}:
            raise WorldloomError(f"{self._gym.spec.id} takes no options on reset; give it `arguments` in gym.yaml")
        for index in range(self.count) if which is None else which.nonzero()[0].tolist():
            seed = self._next_seeds[index]
            self._next_seeds[index] = (seed + 1) % _SEEDS
            self._replay(index, seed, [])

    def step(self, actions: NDArray[Any]) -> Outcome:
        gym, latest, rewards, endings = self._gym, self._latest, self._rewards, self._endings
        chosen = checked_actions(gym, actions, self.count)
        native = native_actions(gym, chosen)
        for index, history in enumerate(self._histories):
            if endings[index] != _RUNNING:
                rewards[index] = 0.0
                continue
            history.append(chosen[index])
            latest[index], paid, terminated, truncated, _ = self._envs[index].step(native[index])
            rewards[index] = reward = float(paid)
            self._scores[index] += reward
            if terminated:
                endings[index] = gym.ending_after(reward)
            elif truncated or len(history) >= gym.lifespan:
                endings[index] = _OUT_OF_TIME
        self._write(self.observations, latest)
        outcome = self._outcome
        outcome.rewards[:] = rewards
        outcome.endings[:] = endings
        np.greater(outcome.endings, _OUT_OF_TIME, out=outcome.terminated)
        np.equal(outcome.endings, _OUT_OF_TIME, out=outcome.truncated)
        return outcome

    def renew_buffers(self) -> None:
        count = self.count
        self.observations = np.empty((count, self._gym.observation.size), np.float32)
        self.action_masks = np.ones((count, len(self._gym.action_names)), bool)
        self._outcome = Outcome.of_one_term(count)

    def change_rules(self, universe: Universe) -> bool:
        """The lifespan may change. Other arguments would make another environment, in which no episode has begun."""
        if not isinstance(universe, GymUniverse) or _identity(universe) != _identity(self._gym):
            return False
        self.universe = self._gym = universe
        return True

    def get_state(self) -> State:
        """`actions` is as wide as the longest episode so far."""
        steps = [len(history) for history in self._histories]
        actions = np.zeros((self.count, max(steps), *self._action_shape), np.float32)
        for row, history in zip(actions, self._histories, strict=True):
            if history:
                row[: len(history)] = history
        return {
            "environment": self._stamp(),
            "seeds": np.array(self._seeds, np.int64),
            "next_seeds": np.array(self._next_seeds, np.int64),
            "steps": np.array(steps, np.int64),
            "actions": actions,
            "endings": np.array(self._endings, np.int64),
        }

    def set_state(self, state: State) -> None:
        if not np.array_equal(state.get("environment", ()), self._stamp()):
            raise WorldloomError("the saved state belongs to another universe or another number of worlds")
        actions = state["actions"] if self._action_shape else state["actions"].astype(np.int64)
        for index, (seed, steps) in enumerate(zip(state["seeds"].tolist(), state["steps"].tolist(), strict=True)):
            self._replay(index, seed, actions[index, :steps].tolist(), int(state["endings"][index]))
        self._next_seeds = state["next_seeds"].tolist()

    def describe(self) -> dict[str, Any]:
        return {"step": np.array([len(history) for history in self._histories])}

    def scene(self, index: int = 0) -> Scene:
        gym, camera, history, ending = self._gym, self._camera, self._histories[index], self._endings[index]
        if not camera.fault and index not in self._drawable and (env := camera.open(gym)):
            self._envs[index] = env
            self._drawable.add(index)
            self._replay(index, self._seeds[index], history, ending)
        picture = camera.shoot(self._envs[index])
        stage, gauges = show(gym, self.observations[index], picture, camera.fault, self._scores[index])
        return Scene(
            stage=stage,
            gauges=gauges,
            step=len(history),
            lifespan=gym.lifespan,
            action=action_label(gym, history[-1]) if history else None,
            reward=self._rewards[index],
            ending=None if ending == _RUNNING else gym.endings[ending].label,
            died=gym.is_failure(ending),
            pace=gym.pace,
        )

    def _stamp(self) -> NDArray[np.int64]:
        """Tells a state of this batch from that of another."""
        return np.full(self.count, zlib.crc32(f"{self._gym.spec.id}{self._gym.action_names}".encode()), np.int64)

    @property
    def _action_shape(self) -> tuple[int, ...]:
        return (len(self._gym.action_names),) if self._gym.action_bounds else ()

    def _replay(self, index: int, seed: int, actions: list[Any], ending: int = _RUNNING) -> None:
        """An environment that does not follow its seed may end sooner than it did before, and then stays ended."""
        env, reward, score = self._envs[index], 0.0, 0.0
        observation, _ = env.reset(seed=seed)
        for action in native_actions(self._gym, actions) if actions else ():
            observation, paid, terminated, truncated, _ = env.step(action)
            score += (reward := float(paid))
            if terminated or truncated:
                ending = self._gym.ending_after(reward) if terminated else _OUT_OF_TIME
                break
        self._seeds[index], self._histories[index], self._scores[index] = seed, actions, score
        self._latest[index], self._rewards[index], self._endings[index] = observation, reward, ending
        self._write(self.observations[index : index + 1], [observation])


def _identity(universe: GymUniverse) -> tuple[object, ...]:
    file = universe.pack.gym
    return file.id, file.arguments, file.action_limit, universe.termination
