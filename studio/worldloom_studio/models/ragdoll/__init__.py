"""The models of a ragdoll's editors and view."""
