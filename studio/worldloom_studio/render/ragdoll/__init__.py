"""A ragdoll in three dimensions, drawn with QPainter alone."""

from worldloom_studio.render.ragdoll.painter import RagdollPainter

__all__ = ["RagdollPainter"]
