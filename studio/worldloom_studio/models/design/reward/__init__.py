"""The models of the Reward tab."""
