environment:
  enable_temporal_mechanics: true  # the clock runs, and opening hours count
  vision_range: 1
curriculum:
  max_steps_per_episode: 336  # two weeks
