"""The runs on disk: listing, comparing, renaming, forking and deleting them."""
