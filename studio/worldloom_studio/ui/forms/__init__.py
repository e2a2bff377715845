"""Forms that are generated from the pack's schema, and the form widgets that editors also use on their own."""

from worldloom_studio.ui.forms.form import SchemaForm
from worldloom_studio.ui.forms.heading import SectionHeading
from worldloom_studio.ui.forms.slider import NumberSlider

__all__ = ["NumberSlider", "SchemaForm", "SectionHeading"]
