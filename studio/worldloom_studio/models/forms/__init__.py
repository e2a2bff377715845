"""What a form shows for a part of a pack, and what using it changes."""
