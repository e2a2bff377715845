"""The user as the agent."""
