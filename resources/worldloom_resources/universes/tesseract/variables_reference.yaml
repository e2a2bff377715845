exposed_observations: [meters, affordance_offsets]
