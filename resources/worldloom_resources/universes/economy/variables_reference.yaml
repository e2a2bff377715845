exposed_observations: [meters]
