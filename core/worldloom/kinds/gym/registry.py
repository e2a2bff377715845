"""Find a pack's environment among those registered with Gymnasium."""

import inspect
import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from worldloom.universe.diagnostics import join_names, suggest
from worldloom.universe.findings import KEY, Findings

MODULES_VARIABLE = "WORLDLOOM_GYM_MODULES"
"""The environment variable that lists modules which register environments. The user sets it; a pack cannot."""

ID_PATH = ("gym", "id")
ARGUMENTS_PATH = ("gym", "arguments")
_RESERVED = {
    "render_mode": "the live view and videos draw the environment by themselves",
    "max_episode_steps": "give `lifespan` instead, beside `id`",
    "disable_env_checker": "remove it",
    "id": "it belongs beside `arguments`",
}

Env = gymnasium.Env[Any, Any]
ANY_ERROR = (Exception, SystemExit)
"""An environment is not our code. It may raise anything, and a game often calls `sys.exit` when it is over."""


def make(spec: EnvSpec, arguments: Mapping[str, Any]) -> Env:
    """Make the environment without the wrappers that check calls and count steps, as the world does both."""
    env = gymnasium.make(spec, max_episode_steps=-1, disable_env_checker=True, **arguments)
    return env.env if type(env) is gymnasium.wrappers.OrderEnforcing else env


def registered_specs() -> dict[str, EnvSpec]:
    """Return the specs that are registered with Gymnasium by id, except those of Worldloom's own packs."""
    return {key: spec for key, spec in gymnasium.registry.items() if spec.namespace != "worldloom"}


def parameters(spec: EnvSpec) -> dict[str, inspect.Parameter]:
    """Return the parameters of the environment's constructor that a pack may set."""
    creator = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    found = inspect.signature(creator).parameters if creator else {}
    return {name: parameter for name, parameter in found.items() if name not in _RESERVED}


def find_spec(name: str, findings: Findings) -> EnvSpec:
    """Import the user's modules, and return the spec registered under an id. Raises PackError if there is none."""
    _import_modules(findings)
    specs = registered_specs()
    if name in gymnasium.registry and name not in specs:
        findings.error("UNKNOWN_ENVIRONMENT", ID_PATH, f"{name} is a Worldloom pack already", "open that pack itself")
    elif name not in specs:
        versions = [key for key in specs if key.rpartition("-v")[0].casefold() == name.casefold()]
        otherwise = f"If another package registers it, name that package in {MODULES_VARIABLE}."
        hint = suggest(name, versions[-1:] or specs, otherwise)
        findings.error("UNKNOWN_ENVIRONMENT", ID_PATH, f'Gymnasium has no environment "{name}"', hint)
    findings.raise_if_errors()
    return specs[name]


def refuse_reserved_arguments(arguments: Mapping[str, Any], findings: Findings) -> None:
    for key in arguments.keys() & _RESERVED:
        findings.error("BAD_VALUE", (*ARGUMENTS_PATH, key, KEY), f"a pack cannot set {key}", _RESERVED[key])
    findings.raise_if_errors()


def module_of(spec: EnvSpec) -> str:
    """Return the name of the module that holds the environment's code."""
    creator = spec.entry_point
    return creator.partition(":")[0] if isinstance(creator, str) else getattr(creator, "__module__", None) or ""


def _import_modules(findings: Findings) -> None:
    for module in os.environ.get(MODULES_VARIABLE, "").replace(",", " ").split():
        try:
            import_module(module)
        except ImportError as error:
            message = f"cannot import {module}, which {MODULES_VARIABLE} names: {error}"
            findings.error("MISSING_DEPENDENCY", ID_PATH, message, "install it, or take it out of that variable")
        except ANY_ERROR as error:
            message = f"importing {module}, which {MODULES_VARIABLE} names, fails with {type(error).__name__}: {error}"
            findings.error("BROKEN_ENVIRONMENT", ID_PATH, message, f"try `python -c 'import {module}'`")


def check_arguments(spec: EnvSpec, arguments: Mapping[str, Any], findings: Findings) -> bool:
    """Report the arguments that the environment has no parameter for, and return whether all are accepted."""
    if not arguments or spec.entry_point is None:
        return True
    names = parameters(spec)
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in names.values()):
        return True
    unknown = [key for key in arguments if key not in names]
    for key in unknown:
        hint = suggest(key, names, f"It takes {join_names(names) or 'none'}.")
        findings.error("UNKNOWN_KEY", (*ARGUMENTS_PATH, key, KEY), f'{spec.id} has no argument "{key}"', hint)
    return not unknown
