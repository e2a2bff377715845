"""The survival town: meters that drain, affordances that refill them, and a space to walk in."""
