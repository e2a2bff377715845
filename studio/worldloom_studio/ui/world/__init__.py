"""Widgets that show a world: one frame of it, or an episode with its playback controls."""
