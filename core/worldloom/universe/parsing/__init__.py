"""From YAML text to validated data that remembers where each value was written."""
