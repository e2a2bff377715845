"""Shorthand for tests that follow one agent through a small pack."""

from itertools import compress

import worldloom


def amounts(**by_meter):
    return [{"meter": meter, "amount": amount} for meter, amount in by_meter.items()]


def place(name, *capabilities, ticks=None, **keys):
    """An affordance. A keyword that names a list of amounts takes a mapping from meters to amounts."""
    lists = ("on_start", "per_tick", "on_completion", "on_failure", "on_early_exit")
    pipeline = {key: amounts(**keys.pop(key)) for key in lists if key in keys}
    costs = {key: amounts(**keys.pop(key)) for key in ("costs", "costs_per_tick") if key in keys}
    shape = {"name": name, "duration_ticks": ticks, "capabilities": list(capabilities), "effect_pipeline": pipeline}
    return shape | costs | keys


def grid(width=3, height=3, **keys):
    return {"type": "grid", "grid": {"width": width, "height": height} | keys}


def drawn(*rows, **legend):
    return {"type": "grid", "grid": {"map": "\n".join(rows), "legend": legend}}


def field(*bounds, **keys):
    keys = {"bounds": [list(axis) for axis in bounds], "movement_delta": 1, "interaction_radius": 1} | keys
    return {"type": "continuous", "continuous": keys}


class ScriptedEpisode:
    """One episode, played through the Gymnasium environment by the names of its actions."""

    def __init__(self, pack, options):
        self.env = worldloom.make(pack)
        self.universe = self.env.universe
        self.reset(**options)

    def reset(self, seed=0, **options):
        self.observation, self.info = self.env.reset(seed=seed, options=options)
        return self

    def do(self, *actions):
        for action in actions:
            step = self.env.step(self.env.action_names.index(action))
            self.observation, self.reward, self.terminated, self.truncated, self.info = step
        return self

    def rewards(self, *actions):
        return [self.do(action).reward for action in actions]

    def trace(self, name, *actions):
        """A meter, or another scalar that is observed, after each action."""
        return [self.do(action).sees(name)[0] for action in actions]

    def sees(self, name):
        (found,) = (field for field in self.universe.observation.fields if field.name == name)
        return self.observation[found.offset : found.offset + found.size].tolist()

    @property
    def meters(self):
        return self.info["meters"]

    @property
    def position(self):
        return self.info["position"].tolist()

    @property
    def allowed(self):
        return list(compress(self.env.action_names, self.info["action_mask"]))
