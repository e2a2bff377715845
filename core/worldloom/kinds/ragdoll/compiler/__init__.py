"""Compile the files of a ragdoll, a humanoid simulated by MuJoCo. Nothing here imports MuJoCo."""
