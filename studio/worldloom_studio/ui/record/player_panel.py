"""The Player panel of the Record perspective. Its view needs torch, so it is imported when first shown."""

from worldloom_studio.ui.inspect.panels import InspectPanel


class PlayerPanel(InspectPanel):
    title = "Player"
    views = {"Player": "record.player:PlayerView"}
    placeholder_text = "An episode appears here, to play, trim and keep."
