"""Forms that are generated from the pack's schema, and the form widgets that editors also use on their own."""

from worldloom_studio.editors.forms.form import Form
from worldloom_studio.editors.forms.heading import SectionHeading
from worldloom_studio.editors.forms.slider import NumberSlider

__all__ = ["Form", "NumberSlider", "SectionHeading"]
