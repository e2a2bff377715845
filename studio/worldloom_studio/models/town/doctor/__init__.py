"""The doctor in the window: examinations in the background, their episodes, and sweeps of one number."""
