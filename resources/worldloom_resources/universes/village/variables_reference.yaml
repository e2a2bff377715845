# What the villager knows.
exposed_observations:
  - meters
  - affordance_offsets  # the way to each affordance
  - local_view  # the neighbouring cells: a channel for each affordance, and one for walls
  - time_sin
  - time_cos
  - interaction_progress
