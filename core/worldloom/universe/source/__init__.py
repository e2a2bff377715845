"""Find a pack's files and read them as text: from a folder or a run."""
