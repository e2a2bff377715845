"""The ragdoll's simulation: MuJoCo moves the bodies, and a kernel computes commands, rewards and terminations."""
