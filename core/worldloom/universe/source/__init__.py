"""Find a pack's files and read them as text: from a folder, a zip archive or a run."""
