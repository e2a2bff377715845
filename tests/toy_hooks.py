"""Nim again, with the optional hooks of a kind."""

from dataclasses import replace

import numpy as np

from toy_plugins import NIM
from worldloom import extend


class NimTeacher(extend.Teacher):
    def act(self, world):
        """Leave a multiple of four if possible."""
        return np.maximum(world.get_state()["heap"] % 4, 1) - 1


class NimExplainer(extend.Explainer):
    def describe_ending(self, state):
        return "The game is over", f"{state['heap'][0]} stones are left"


def defaults_for(universe, family):
    return {"worlds": 12, "batch_size": 48, "horizon": 8} if family == "ppo" else {"wrolds": 12}


TAUGHT_NIM = replace(
    NIM,
    shorthand=lambda flaw: ("heap", {"nim.yaml": f"flaw: {flaw}".encode()}),
    teacher="toy_hooks:NimTeacher",
    explainer="toy_hooks:NimExplainer",
    learner_defaults="toy_hooks:defaults_for",
)
