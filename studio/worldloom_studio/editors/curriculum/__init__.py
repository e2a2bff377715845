"""The Curriculum tab."""

from worldloom_studio.editors.curriculum.tab import CurriculumEditor

__all__ = ["CurriculumEditor"]
