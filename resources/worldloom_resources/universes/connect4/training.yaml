population:
  num_agents: 256
training:
  batch_size: 256
