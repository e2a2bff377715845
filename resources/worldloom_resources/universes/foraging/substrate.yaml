type: continuous
continuous:
  bounds: [[0, 12], [0, 8]]
  movement_delta: 1
  interaction_radius: 1.2
  distance_metric: euclidean
  boundary: bounce
  action_discretization: {num_directions: 8, num_magnitudes: 2}
