"""The Player panel of the Record perspective."""

from worldloom_studio.ui.inspect.panels import InspectPanel


class PlayerPanel(InspectPanel):
    title = "Player"
    views = {"Player": "record.player:PlayerView"}
    placeholder_text = "An episode appears here, to play, trim and keep."
