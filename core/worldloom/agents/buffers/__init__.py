"""Where learners keep experience: the on-policy rollout, the replay buffer and demonstrations."""
