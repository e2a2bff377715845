# Remove the two inputs of the clock, and the agent can no longer plan its day.
exposed_observations: [meters, affordance_offsets, time_sin, time_cos, interaction_progress]
