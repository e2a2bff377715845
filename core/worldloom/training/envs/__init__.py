"""Batches of worlds as a learner meets them: as tensors on its own device."""
