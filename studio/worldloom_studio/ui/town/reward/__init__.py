"""A town's Reward tab."""
