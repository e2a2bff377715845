"""Step towns on an NVIDIA GPU."""
