"""Record episodes while a run trains, and replay them."""
