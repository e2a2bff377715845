# An offset points at the nearest copy.
exposed_observations: [meters, affordance_offsets]
