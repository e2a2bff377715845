"""The models of the Record perspective."""
