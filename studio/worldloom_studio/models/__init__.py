"""State and behaviour of the studio, with no widgets."""
