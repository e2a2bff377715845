"""The ready-made affordances that the palette offers."""

from dataclasses import dataclass

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.findings import PackPath
from worldloom_studio.models.town import entries
from worldloom_studio.models.workspace.document import Document

_RESTORED_AMOUNT = 0.4


@dataclass(frozen=True)
class AffordancePreset:
    name: str
    meter_names: tuple[str, ...] = ()
    """The names that a pack may give the meter that it restores. With none, it restores the worst-served meter."""

    def meter_in(self, pack: TownPack) -> str | None:
        meters = {bar.name.lower(): str(bar.name) for bar in pack.bars.bars}
        return next((meters[name] for name in self.meter_names if name in meters), None)

    def add_to(self, document: Document) -> tuple[PackPath, list[str]]:
        """Add the affordance, and its meter if the pack has none like it. Returns its path, and notes for the user."""
        meter, notes = self.meter_in(document.draft.pack), []
        if self.meter_names and not meter:
            entries.add_meter(document, self.meter_names[0])
            meter = str(document.draft.pack.bars.bars[-1].name)
            notes.append(f"Added the meter {meter}, for the {self.name} to restore. The agent dies if it runs out.")
        path = entries.add_affordance(document, self.name)
        if meter:
            document.put((*path, "effect_pipeline"), {"on_start": [{"meter": meter, "amount": _RESTORED_AMOUNT}]})
        return path, notes


AFFORDANCE_PRESETS = (
    AffordancePreset("Bed", ("energy", "stamina", "sleep", "rest")),
    AffordancePreset("Kitchen", ("food", "satiation", "nutrition")),
    AffordancePreset("Well", ("water", "hydration")),
    AffordancePreset("Clinic", ("health",)),
    AffordancePreset("Park", ("mood", "fun", "happiness")),
    AffordancePreset("Place"),
)
