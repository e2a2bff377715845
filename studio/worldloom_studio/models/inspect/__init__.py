"""The models of the Inspect perspective, whose episode the Record perspective shows too."""
