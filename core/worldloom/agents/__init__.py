"""The learners, a folder each, with their networks, buffers and losses. `worldloom.learners` registers them.

Compiling a pack reads each learner's config.py, so the names here, which need torch, are imported on first use.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worldloom.agents.learner import Learner, Transition
    from worldloom.agents.policy import Actor, Policy, RandomPolicy

__all__ = ["Actor", "Learner", "Policy", "RandomPolicy", "Transition"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{'learner' if name in ('Learner', 'Transition') else 'policy'}:{name}")
