"""The edits of the Curriculum tab."""
