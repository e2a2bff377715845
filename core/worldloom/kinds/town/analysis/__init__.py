"""Explain what happens in a town: what changed each meter, why an action was refused, what the reward pays."""
