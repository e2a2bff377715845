"""A humanoid on MuJoCo: from its files to a universe. Nothing here imports MuJoCo."""
