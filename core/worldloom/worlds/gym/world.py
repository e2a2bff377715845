"""A batch of Gymnasium environments behind the World protocol, stepped one after another.

An environment's state cannot be saved. So each episode has a seed of its own, and a moment is restored by replaying the
actions from that seed, and checking that they led to the same result.
"""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe import Universe, limits
from worldloom.universe.gym.checked import LARGEST, native_actions
from worldloom.universe.gym.environment import GymUniverse
from worldloom.universe.gym.generators import seeded
from worldloom.worlds.gym.camera import Camera
from worldloom.worlds.gym.instance import OUT_OF_TIME, Instance
from worldloom.worlds.gym.showing import action_label, show
from worldloom.worlds.protocol import Flags, Outcome, State, checked_choices, checked_numbers
from worldloom.worlds.scene import Picture, Scene
from worldloom.worlds.traces import RUNNING, Frame, NotRepeated, Trace

_SEEDS = 2**32
"""Seeds stay below this, because some environments refuse larger ones."""
_MOST_WORLDS = 65_536
"""A fixed limit, because the memory that an environment takes is not known beforehand."""
_NO_PICTURE = "The environment does not repeat this episode, so it cannot draw it."


class GymWorld:
    """The World of a Gymnasium environment.

    A world whose episode has ended ignores actions until it is reset, since Gymnasium leaves that step undefined.
    """

    def __init__(self, universe: GymUniverse, count: int, *, seed: int = 0) -> None:
        row_bytes = 4 * universe.observation.size + len(universe.action_names)
        most = min(_MOST_WORLDS, limits.BATCH_BYTES // row_bytes)
        if not 1 <= count <= most:
            raise WorldloomError(f"cannot make {count:,} worlds of {universe.name}: there is room for 1 to {most:,}")
        self.universe: Universe = universe
        self.count = count
        self.difficulty = np.ones(count, np.float32)
        self._gym = universe
        self._inputs = np.zeros((count, universe.observation.size), np.float32)
        self._masks = np.ones((count, len(universe.action_names)), bool)
        self._camera = Camera(universe)
        self._drawable: set[int] = set()
        self._replacements: dict[int, Instance] = {}
        """Instances that can render, but failed to replay the current episode. Each takes over at the next reset."""
        self._finished: Trace | None = None
        self._is_only_shown = self._films = self._films_next = False
        self.seed(seed)
        self._first_seeds = list(self._next_seeds)
        self._instances = [self._first_instance(index) for index in range(count)]
        self.renew_buffers()
        self.reset()

    def seed(self, seed: int) -> None:
        if seed < 0:
            raise WorldloomError(f"a seed cannot be negative, and this one is {seed}")
        self._next_seeds: list[int] = np.random.SeedSequence(seed).generate_state(self.count).tolist()

    def seed_one(self, index: int, seed: int) -> None:
        """Give one world the random stream that a batch of one has after `seed`."""
        self._next_seeds[index] = int(np.random.SeedSequence(seed).generate_state(1)[0])

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        if options and dict(options) != {"difficulty": 1}:
            raise WorldloomError(f"{self._gym.spec.id} takes no options on reset; give it `arguments` in gym.yaml")
        chosen = range(self.count) if which is None else which.nonzero()[0].tolist()
        with self._generators(self._next_seeds[chosen[0]] if chosen else 0):
            for index in chosen:
                if index in self._replacements:
                    self._take_over(index, self._replacements.pop(index))
                seed = self._next_seeds[index]
                self._next_seeds[index] = (seed + 1) % _SEEDS
                self._instances[index].reset(seed)
        self._publish()
        if 0 in chosen:
            self._is_only_shown, self._films, self._films_next = False, self._films_next, False
            if self._films:
                self._picture(0)

    def step(self, actions: NDArray[Any]) -> Outcome:
        gym, first, lifespan = self._gym, self._instances[0], self._gym.lifespan
        chosen = self._checked(actions)
        if self._is_only_shown:
            raise self._not_repeated()
        was_running = first.ending == RUNNING
        natives = native_actions(gym.action_space, chosen)
        with self._generators(first.seed + 7919 * (first.steps + 1)):
            for instance, action, native in zip(self._instances, chosen.tolist(), natives, strict=True):
                if instance.ending == RUNNING:
                    instance.step(action, native, lifespan)
                else:
                    instance.reward = 0.0
        self._publish()
        if self._films and was_running:
            self._picture(0)
        if was_running and first.ending != RUNNING:
            self._finished = self.trace()
        outcome = self._outcome
        outcome.rewards[:] = [instance.reward for instance in self._instances]
        outcome.endings[:] = [instance.ending for instance in self._instances]
        np.equal(outcome.endings, OUT_OF_TIME, out=outcome.truncated)
        if gym.cut_off:
            outcome.truncated[outcome.endings == gym.cut_off] = True
        np.greater(outcome.endings > OUT_OF_TIME, outcome.truncated, out=outcome.terminated)
        return outcome

    def renew_buffers(self) -> None:
        self.observations, self.action_masks = np.empty_like(self._inputs), np.empty_like(self._masks)
        self._outcome = Outcome.of_one_term(self.count)

    def change_rules(self, universe: Universe) -> bool:
        """Accept another lifespan, but not other arguments, which would make another environment."""
        if not isinstance(universe, GymUniverse) or _identity(universe) != _identity(self._gym):
            return False
        self.universe = self._gym = universe
        for instance in (*self._instances, *self._replacements.values()):
            instance.universe = universe
        return True

    def get_state(self) -> State:
        """Return each world's seed and actions, padded to the longest episode, and what a replay must arrive at."""
        instances = self._instances
        actions = max((instance.actions for instance in instances), key=len)[None]
        if self.count > 1:  # One world's are not copied, or a state for each step of an episode would fill memory.
            actions = np.zeros((self.count, *actions.shape[1:]), np.float32)
            for row, instance in zip(actions, instances, strict=True):
                row[: instance.steps] = instance.actions
        return {
            "environment": self._stamp(),
            "seeds": np.array([instance.seed for instance in instances], np.int64),
            "next_seeds": np.array(self._next_seeds, np.int64),
            "steps": np.array([instance.steps for instance in instances], np.int64),
            "actions": actions,
            "endings": np.array([instance.ending for instance in instances], np.int64),
            "observations": self._inputs.copy(),
            "masks": self._masks.copy(),
            "scores": np.array([instance.score for instance in instances]),
        }

    def set_state(self, state: State) -> None:
        """Replay the saved episodes. If any differs, reset every world and raise ReplayMismatch."""
        if not np.array_equal(state.get("environment", ()), self._stamp()):
            raise WorldloomError("the saved state belongs to another universe or another number of worlds")
        self._next_seeds, self._is_only_shown, self._films = state["next_seeds"].tolist(), False, False
        inputs, masks, scores = (state.get(name, [None] * self.count) for name in ("observations", "masks", "scores"))
        is_same = self._gym.repeats or inputs[0] is None
        for index, instance in enumerate(self._instances):
            last = Frame(inputs[index], masks[index], None, scores[index], int(state["endings"][index]))
            trace = Trace(int(state["seeds"][index]), state["actions"][index, : state["steps"][index]], [last])
            is_same = is_same and self._repeats(instance, trace)
        if not is_same:
            self.reset()
            raise self._not_repeated()
        self._publish()

    def trace(self, *, finished: bool = False) -> Trace:
        first = self._instances[0]
        return self._finished if finished and self._finished else Trace(first.seed, first.actions, list(first.frames))

    def film(self) -> None:
        if self._gym.repeats:
            return
        if self._instances[0].steps:
            self._films_next = True
        else:
            self._films = True
            self._picture(0)

    def retrace(self, trace: Trace, first: int = 0) -> Iterator[bool]:
        """Step the environment through a trace if all of it replays, and otherwise show the stored frames.

        The whole trace is checked first, because a match so far could be a coincidence.
        """
        self._check_fit(trace)
        is_same = self._gym.repeats and self._repeats(self._instances[0], trace)
        replay = self._instances[0].replay(trace)
        for step in range(len(trace.actions) + 1):
            if is_same:
                with self._generators(trace.seed + step):
                    is_same = next(replay)
            if step < max(first, trace.first) or not (is_same or trace.frames[step - trace.first].inputs is not None):
                continue
            if not is_same:
                self._instances[0].show(trace, step)
            self._is_only_shown = not is_same
            self._publish()
            yield is_same

    def describe(self) -> dict[str, Any]:
        return {"step": np.array([instance.steps for instance in self._instances])}

    def scene(self, index: int = 0) -> Scene:
        gym, instance, picture = self._gym, self._instances[index], self._picture(index)
        note = "" if picture else self._camera.fault or _NO_PICTURE
        stage, gauges = show(gym, instance.inputs, picture, note, instance.score)
        return Scene(
            stage=replace(stage, failure=self._camera.fault if self._camera.has_failed else ""),
            gauges=gauges,
            step=instance.steps,
            lifespan=gym.lifespan,
            action=action_label(gym, instance.actions[-1]) if instance.steps else None,
            reward=instance.reward,
            ending=None if instance.ending == RUNNING else gym.endings[instance.ending].label,
            died=gym.is_failure(instance.ending),
            pace=gym.pace,
            has_time_limit=gym.cut_off is None,
        )

    def _generators(self, seed: int) -> AbstractContextManager[None]:
        """Return a context that seeds the global random generators, which Gymnasium's own environments never use."""
        return nullcontext() if self._gym.is_built_in else seeded(seed % _SEEDS)

    def _checked(self, actions: NDArray[Any]) -> NDArray[Any]:
        if self._gym.action_bounds:
            return checked_numbers(self._gym, actions, self.count)
        return checked_choices(actions, self.count, len(self._gym.action_names))

    def _publish(self) -> None:
        """Copy the instances' observations and masks to the public buffers, after checking that they are finite."""
        if not (self._inputs.max() < LARGEST and self._inputs.min() > -LARGEST):
            for instance in self._instances:
                instance.env.check_numbers(instance.inputs, self._gym.observation.names)
        self.observations[:], self.action_masks[:] = self._inputs, self._masks

    def _first_instance(self, index: int) -> Instance:
        """Make a world's instance. If episodes cannot be replayed, world 0 gets a render mode from the start."""
        with seeded(self._first_seeds[index]):
            env = self._camera.open(self._gym) if index == 0 and not self._gym.repeats else None
            if env:
                self._drawable.add(index)
            env = env or self._gym.make_checked()
        return Instance(self._gym, env, self._inputs[index], self._masks[index], traced=index == 0)

    def _picture(self, index: int) -> Picture | None:
        instance, camera = self._instances[index], self._camera
        if index == 0 and (self._is_only_shown or instance.frames[-1].picture):
            return instance.frames[-1].picture
        if not camera.fault and index not in self._drawable and index not in self._replacements:
            self._make_drawable(index)
        if index not in self._drawable:
            return None
        with self._generators(instance.seed):
            picture = camera.shoot(instance.env.env)
        if picture and index == 0 and not self._gym.repeats:
            instance.frames[-1].picture = picture
            instance.count_bytes(len(picture.packed))
        return picture

    def _make_drawable(self, index: int) -> None:
        """Swap in an environment that can render: now if it replays the episode, or else at the next reset."""
        with seeded(self._first_seeds[index]):
            if not (env := self._camera.open(self._gym)):
                return
        old = self._instances[index]
        new = Instance(self._gym, env, old.inputs.copy(), old.mask.copy(), traced=False)
        if self._gym.repeats and self._repeats(new, Trace(old.seed, old.actions, old.frames or [old.frame()])):
            self._take_over(index, new)
        else:
            self._replacements[index] = new

    def _take_over(self, index: int, drawable: Instance) -> None:
        self._instances[index].env = drawable.env
        self._drawable.add(index)

    def _repeats(self, instance: Instance, trace: Trace) -> bool:
        with self._generators(trace.seed):
            return all(instance.replay(trace))

    def _check_fit(self, trace: Trace) -> None:
        last, actions = trace.frames[-1], trace.actions
        fits = (
            (np.asarray(last.inputs).size, np.asarray(last.mask).size) == (self._inputs.shape[1], self._masks.shape[1])
            and actions.shape[1:] == self._instances[0].actions.shape[1:]
            and (self._gym.action_bounds or ((actions >= 0) & (actions < self._masks.shape[1])).all())
            and all(RUNNING <= frame.ending < len(self._gym.endings) for frame in trace.frames)
        )
        if not fits:
            raise WorldloomError(f"the recording does not fit the spaces that {self._gym.spec.id} has now")

    def _not_repeated(self) -> NotRepeated:
        return NotRepeated(
            f"{self._gym.spec.id} does not repeat an episode from its seed and actions, so it cannot be taken up again"
        )

    def _stamp(self) -> NDArray[np.int64]:
        """Return a checksum for each world, which tells a state of this batch from that of another."""
        return np.full(self.count, zlib.crc32(f"{self._gym.spec.id}{self._gym.action_names}".encode()), np.int64)


def _identity(universe: GymUniverse) -> tuple[object, ...]:
    file = universe.pack.gym
    return file.id, file.arguments, file.action_limit, file.action_masks, universe.termination
