"""What a video shows, and how it is to be written."""
