"""Create a view from its class, passing it the models and command groups that its constructor names."""

from inspect import signature
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from worldloom.errors import WorldloomError

View = TypeVar("View", bound=QWidget)


class ViewFactory:
    """Creates the views that are listed by class: panels, editors and the tabs of Inspect.

    Each parameter of a view's constructor gets the window's one object of the annotated type. The factory is one of
    these objects, so that a panel can create its tabs when they are first shown.
    """

    def __init__(self, *parts: object) -> None:
        self._parts: dict[type, object] = {type(part): part for part in (*parts, self)}

    def __call__(self, view_type: type[View], **arguments: object) -> View:
        """Return a new view. `arguments` gives any parameters that are not found by their type."""
        for name, parameter in signature(view_type.__init__, eval_str=True).parameters.items():
            if name == "self" or name in arguments:
                continue
            if parameter.annotation in self._parts:
                arguments[name] = self._parts[parameter.annotation]
            elif parameter.default is parameter.empty:
                offered = ", ".join(sorted(part_type.__name__ for part_type in self._parts))
                raise WorldloomError(
                    f'The window has nothing to pass as "{name}" to {view_type.__name__}. '
                    f"Annotate that parameter with one of these types: {offered}."
                )
        return view_type(**arguments)  # type: ignore[arg-type]
