"""A stored dock layout is restored only if it names the perspective's panels, in order."""

from worldloom_studio.ui.shell.perspectives import PERSPECTIVES

RELEASED_KEYS = {
    "Design": ["OutlinePanel", "EditorsPanel", "ReportsPanel", "InspectorPanel", "TextPanel"],
    "Train": ["RunsPanel", "CurriculumPanel", "WorldPanel", "CurvesPanel", "EndingsPanel", "RewardTermsPanel"],
    "Inspect": ["StagePanel", "BrainPanel", "DecisionPanel", "TimelinePanel", "FatePanel"],
    "Record": ["BrowserPanel", "PlayerPanel", "ExportPanel"],
}


def layout_keys(perspective):
    panels = [*(panel for column in perspective.columns for panel in column.heights), *perspective.footer]
    return [panel.layout_key or panel.__name__ for panel in panels]


def test_panels_keep_the_keys_under_which_their_layouts_were_stored():
    """To rename a panel's class, give it its old name as `layout_key`."""
    assert {perspective.name: layout_keys(perspective) for perspective in PERSPECTIVES} == RELEASED_KEYS
