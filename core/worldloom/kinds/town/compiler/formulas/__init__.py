"""Compile rewards and expressions into programs for the kernel's register machine."""
