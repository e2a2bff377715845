"""Analysis of episodes, policies and networks: the computations behind Inspect."""
