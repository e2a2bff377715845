"""An example plug-in: a tightrope walker in the wind, and the learner A2C."""
