# Stretches of corridor look alike. Knowing its last move keeps the agent from pacing between two of them.
exposed_observations: [meters, local_view, velocity_x, velocity_y]
