"""Render a Gymnasium environment off screen, and explain why if that is impossible."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from worldloom.kinds.gym.checked_env import CheckedEnv
from worldloom.kinds.gym.compiler import GymUniverse
from worldloom.kinds.gym.registry import ANY_ERROR, Env
from worldloom.worlds.protocol import EnvError
from worldloom.worlds.scene import Picture

_HEADLESS_PYGAME = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}
"""Without these variables, pygame takes the display and the sound card, swallows SIGTERM and prints a greeting."""
_GL_BACKEND_VARIABLE = "MUJOCO_GL"

_mujoco_errors: list[str] = []
"""MuJoCo's failure to load OpenGL, remembered because a second attempt aborts the process."""


class EnvRenderer:
    """Renders environments until that fails once. After that, `error` says why there are no pictures."""

    def __init__(self, universe: GymUniverse) -> None:
        self.error = "" if universe.can_render else f"{universe.spec.id} has no picture of its own."
        self.has_failed = False
        """Whether rendering raised an error, as opposed to the environment having no render mode."""

    def make_env(self, universe: GymUniverse) -> CheckedEnv | None:
        """Make an environment that can render, or return None.

        Environments that only train get no render mode, because some then render at every step.
        """
        if self.error:
            return None
        for name, value in _HEADLESS_PYGAME.items():
            os.environ.setdefault(name, value)
        try:
            return universe.make_checked(render_mode="rgb_array")
        except EnvError as error:
            self._disable(error.__cause__ or error)
            return None

    def render(self, env: Env) -> Picture | None:
        if self.error:
            return None
        try:
            if not _draws_with_mujoco(env):
                return Picture.of(_to_rgb(env.render()))
            with _opengl_context(env):
                return Picture.of(_to_rgb(env.render()))
        except ANY_ERROR as error:
            self._disable(error)
            return None

    def _disable(self, error: BaseException) -> None:
        """Stop rendering and note why. An environment may raise anything, and can still be watched as bars."""
        is_missing = isinstance(error, gymnasium.error.DependencyNotInstalled | ImportError)
        self.has_failed = True
        if is_missing and "pygame" in str(error):
            self.error = "The environment draws with pygame, which is missing: pip install pygame-ce"
        else:
            self.error = f"The environment cannot draw itself: {error}"


def _to_rgb(picture: Any) -> NDArray[Any]:
    """Convert a rendered frame to values from 0 to 255, of shape [height, width, 3].

    The frame may be grey, have its channels first, or range from 0 to 1.
    """
    pixels = np.asarray(picture)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    if pixels.ndim == 3 and pixels.shape[2] not in (1, 3, 4):
        pixels = np.moveaxis(pixels, 0, -1)
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size or pixels.dtype.kind not in "biuf":
        given = "None" if picture is None else f"an array of shape {np.shape(picture)}"
        raise ValueError(f"`render` returns {given}, and not a picture of shape (height, width, 3)")
    if pixels.dtype != np.uint8:
        is_unit_range = pixels.dtype.kind in "bf" and not (pixels > 1.001).any()
        pixels = np.rint(np.nan_to_num(pixels * (255.0 if is_unit_range else 1.0))).clip(0, 255)
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels


def _draws_with_mujoco(env: Env) -> bool:
    return hasattr(env.unwrapped, "mujoco_renderer")


@contextmanager
def _opengl_context(env: Env) -> Iterator[None]:
    """Make OpenGL ready for a MuJoCo environment to render, through EGL if there is no display.

    Gymnasium reads the backend from MUJOCO_GL. That is set only meanwhile, since importing MuJoCo reads it too.
    """
    import mujoco

    if _mujoco_errors:
        raise RuntimeError(_mujoco_errors[0])
    uses_egl = _GL_BACKEND_VARIABLE not in os.environ and _needs_egl()
    if uses_egl and (reason := _egl_error()):
        raise RuntimeError(
            f"there is no display, and EGL does not work ({reason}). "
            "Install it, as with `apt install libegl1 libgl1-mesa-dri`, or run under `xvfb-run`."
        )
    if uses_egl:
        os.environ[_GL_BACKEND_VARIABLE] = "egl"
    try:
        if viewer := getattr(env.unwrapped.mujoco_renderer, "viewer", None):  # type: ignore[attr-defined]
            viewer.make_context_current()  # Another environment may have drawn since.
        yield
    except mujoco.FatalError as error:
        _mujoco_errors.append(
            f"MuJoCo has no OpenGL with {_GL_BACKEND_VARIABLE}={os.environ.get(_GL_BACKEND_VARIABLE, 'glfw')}: {error}"
        )
        raise RuntimeError(_mujoco_errors[0]) from error
    finally:
        if uses_egl:
            del os.environ[_GL_BACKEND_VARIABLE]


@cache
def _needs_egl() -> bool:
    """Whether this is Linux with no display that can be opened."""
    if sys.platform != "linux":
        return False
    import glfw

    with warnings.catch_warnings(action="ignore"):
        return not glfw.init()


@cache
def _egl_error() -> str:
    try:
        from mujoco.egl import GLContext

        context = GLContext(1, 1)
        context.make_current()
        context.free()
    except Exception as error:  # PyOpenGL raises AttributeError for a library that is missing
        return f"{type(error).__name__}: {error}"
    return ""
