"""The ragdoll's teacher: motion clips, motion capture and motion matching."""
