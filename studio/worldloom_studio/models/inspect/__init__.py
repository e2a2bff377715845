"""What the Inspect and Record perspectives look at."""
