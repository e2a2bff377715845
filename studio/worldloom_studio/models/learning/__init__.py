"""What the Curriculum, Network and Actions editors show, and the edits that they make."""
