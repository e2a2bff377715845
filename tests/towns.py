"""Small towns written as data, for the planner and the doctor."""

import json
from pathlib import Path

from worldloom.universe import PackSource, bundled_names, load, read_pack

BUNDLED_TOWNS = [name for name in bundled_names() if "substrate" in read_pack(name).kind.schemas]


def gives(**amounts):
    return [{"meter": meter, "amount": amount} for meter, amount in amounts.items()]


def place(name, costs=None, at=None, /, **keys):
    """A keyword whose value is a float is what it gives at once."""
    amounts = {key: keys.pop(key) for key in list(keys) if isinstance(keys[key], float)}
    entry = {"name": name, "effect_pipeline": {"on_start": gives(**amounts)}, "costs": gives(**costs or {})}
    return entry | ({"position": at} if at else {}) | keys


def drawn(picture, **legend):
    return {"type": "grid", "grid": {"map": picture.replace(" ", "\n"), "legend": legend}}


def town(
    *affordances,
    meters,
    space,
    lethal=None,
    lifespan=100,
    observe=("meters", "affordance_offsets"),
    variables=(),
    reward=None,
    cascades=(),
    actions=(),
    enabled=None,
    **environment,
):
    """A meter is given by its depletion, or by all of its keys. By default the first is lethal when empty."""
    bars = [
        {"name": name} | (keys if isinstance(keys, dict) else {"base_depletion": keys}) for name, keys in meters.items()
    ]
    deaths = [each if isinstance(each, dict) else {"meter": each} for each in lethal or [*meters][:1]]
    files = {
        "bars": {"bars": bars, "terminal_conditions": deaths},
        "affordances": {"affordances": affordances},
        "substrate": space,
        "cascades": {"cascades": cascades},
        "global_actions": {"custom_actions": actions},
        "drive_as_code": {"drive_as_code": reward},
        "variables_reference": {"variables": variables, "exposed_observations": observe},
        "training": {
            "environment": environment,
            "curriculum": {"max_steps_per_episode": lifespan},
            "training": {"allow_unfeasible_universe": True, "enabled_actions": enabled},
        },
    }
    texts = {f"{stem}.yaml": json.dumps(data, indent=1).encode() for stem, data in files.items()}
    return load(PackSource("test", Path(), texts))
