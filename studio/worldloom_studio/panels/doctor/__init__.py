"""Views of what the doctor finds."""
