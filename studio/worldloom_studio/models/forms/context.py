"""What a form needs from the rest of its pack: names to refer to, the meters' colours, and the number of axes."""

from collections.abc import Mapping, Sequence

from worldloom.universe import PackSource, Universe, editing
from worldloom.universe.findings import PackPath
from worldloom_studio.models.kind_hooks import kind_hook
from worldloom_studio.models.workspace.document import Document


class FormContext:
    """A read-only view of the document's draft as it is when this object is made. A kind may have a subclass."""

    def __init__(self, document: Document) -> None:
        self.source, self.pack = document.source, document.draft.pack

    @staticmethod
    def of(document: Document) -> "FormContext":
        return kind_hook(document.source.kind, "form_context", FormContext)(document)

    def names(self, kind: str) -> list[str]:
        """Return the names of that kind that can be referred to, the pack's own first."""
        return list(self.pack.drive_as_code.drive_as_code.modifiers) if kind == "modifier" else []

    def completions(self, universe: Universe | None) -> Mapping[str, Sequence[str]]:
        """Return the names that the text editor offers, by kind of reference. `universe` is the last that compiled."""
        return {}

    @property
    def meter_colors(self) -> dict[str, str]:
        return {}

    @property
    def axis_count(self) -> int:
        return 2

    def noun(self, entry: PackPath) -> str:
        """Return what an entry is called, if the name of its schema will not do."""
        return ""

    def may_be_referenced(self, entry: PackPath) -> bool:
        """Whether removing an entry must first show what refers to it."""
        return False

    def move(self, source: PackSource, entry: PackPath, to: int) -> PackSource:
        """Give an entry another index in its list."""
        return editing.move(source, entry, to)
