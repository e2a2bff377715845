"""The Curriculum tab."""

from worldloom_studio.ui.design.curriculum.editor import CurriculumEditor

__all__ = ["CurriculumEditor"]
