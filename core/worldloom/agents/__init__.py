"""Networks, losses and learners."""
