"""`worldloom export`: metrics, videos and policies."""
