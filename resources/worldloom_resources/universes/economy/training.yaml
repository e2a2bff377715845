environment:
  interaction: per_affordance  # an action for each; one INTERACT would use them all at once
curriculum:
  max_steps_per_episode: 200
