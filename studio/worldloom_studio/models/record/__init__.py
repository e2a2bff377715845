"""The state of the Record perspective."""
