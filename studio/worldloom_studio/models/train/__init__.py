"""The run that is being trained or followed, and the agent that is being watched."""
