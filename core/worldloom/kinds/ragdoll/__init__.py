"""A humanoid on MuJoCo that learns to stand and walk."""
