"""The neural network that every learner trains, its layers, and the distributions over its outputs."""
