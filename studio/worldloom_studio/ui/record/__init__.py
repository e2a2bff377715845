"""The panels of the Record perspective."""
