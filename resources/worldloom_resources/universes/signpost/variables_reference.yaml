# No meter is observed.
exposed_observations: [position, cues]
