exposed_observations: [meters, affordance_offsets, affordance_at_position]
