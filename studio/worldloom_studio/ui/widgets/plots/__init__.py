"""Plots of curves over training steps."""
