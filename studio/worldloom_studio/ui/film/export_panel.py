"""The Export panel of the Record perspective. Its view needs torch, so it is imported when first shown."""

from worldloom_studio.ui.inspect.panels import InspectPanel


class ExportPanel(InspectPanel):
    title = "Export"
    views = {"Video": "film.export_view:ExportView"}
    placeholder_text = "A preview of the video appears here, with its format, size and overlays."
