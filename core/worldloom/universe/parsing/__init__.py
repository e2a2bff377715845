"""From YAML text to a tree that remembers where each value was written."""
