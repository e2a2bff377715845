"""The ragdoll's MuJoCo model, its ground and its motors."""
