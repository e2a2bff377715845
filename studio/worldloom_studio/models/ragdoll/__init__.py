"""The state behind the editors of a ragdoll."""
