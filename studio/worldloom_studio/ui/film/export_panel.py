"""The Export panel of the Record perspective."""

from worldloom_studio.ui.inspect.panels import InspectPanel


class ExportPanel(InspectPanel):
    title = "Export"
    views = {"Video": "film.export_view:ExportView"}
    placeholder_text = "A preview of the video appears here, with its format, size and overlays."
