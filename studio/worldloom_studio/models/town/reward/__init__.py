"""A town's reward: its formula, shaping terms and modifiers."""
