"""Edits of a town's text that reach several files, such as renaming a meter."""
