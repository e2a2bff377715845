environment:
  enable_temporal_mechanics: true  # a step is an hour
curriculum:
  max_steps_per_episode: 240
