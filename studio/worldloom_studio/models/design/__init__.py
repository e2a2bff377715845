"""The state and the edits of the Design perspective that every kind of pack shares."""
