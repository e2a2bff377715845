exposed_observations: [meters, local_view]
