"""The ready-made affordances that the palette offers."""

from dataclasses import dataclass

from worldloom.universe.findings import Path
from worldloom.universe.schema.pack import Pack
from worldloom_studio.models import entries
from worldloom_studio.models.document import Document

_RELIEF = 0.4


@dataclass(frozen=True)
class Kit:
    name: str
    needs: tuple[str, ...] = ()
    """The names that a pack may give the meter that it restores. With none, it restores the worst-served meter."""

    def meter_in(self, pack: Pack) -> str | None:
        meters = {bar.name.lower(): str(bar.name) for bar in pack.bars.bars}
        return next((meters[need] for need in self.needs if need in meters), None)

    def add_to(self, document: Document) -> tuple[Path, list[str]]:
        """Add the affordance, and its meter if the pack has none like it. Returns its path, and notes for the user."""
        meter, notes = self.meter_in(document.draft.pack), []
        if self.needs and not meter:
            entries.add_meter(document, self.needs[0])
            meter = str(document.draft.pack.bars.bars[-1].name)
            notes.append(f"Added the meter {meter}, for the {self.name} to restore. The agent dies if it runs out.")
        path = entries.add_affordance(document, self.name)
        if meter:
            document.put((*path, "effect_pipeline"), {"on_start": [{"meter": meter, "amount": _RELIEF}]})
        return path, notes


KITS = (
    Kit("Bed", ("energy", "stamina", "sleep", "rest")),
    Kit("Kitchen", ("food", "satiation", "nutrition")),
    Kit("Well", ("water", "hydration")),
    Kit("Clinic", ("health",)),
    Kit("Park", ("mood", "fun", "happiness")),
    Kit("Place"),
)
