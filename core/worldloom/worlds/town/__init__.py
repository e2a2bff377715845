"""The survival town: meters, affordances and a space to walk in."""
