"""The ragdoll's teacher: motion clips and motion capture."""
