"""The tabs of a ragdoll: its body, its actions and its teacher."""

from worldloom_studio.editors.ragdoll.actions import DrivesEditor
from worldloom_studio.editors.ragdoll.body import BodyEditor
from worldloom_studio.editors.ragdoll.teacher import TeacherEditor

__all__ = ["BodyEditor", "DrivesEditor", "TeacherEditor"]
