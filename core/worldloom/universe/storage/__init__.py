"""Packs as they are kept and shared: in runs and sweeps of any release, and in zip archives."""
