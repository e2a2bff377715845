environment:
  partial_observability: true
  vision_range: 2
curriculum:
  max_steps_per_episode: 400
