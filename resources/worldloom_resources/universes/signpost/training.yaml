curriculum:
  max_steps_per_episode: 300
