"""Views of the tree search behind the inspected move."""
