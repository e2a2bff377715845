"""Proximal policy optimisation, and its variant that first imitates a teacher."""
