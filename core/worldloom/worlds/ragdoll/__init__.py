"""The ragdoll: MuJoCo moves the bodies, and a kernel commands, teaches, rewards and judges them."""
