"""The models of Play, in which the user controls the agent."""
