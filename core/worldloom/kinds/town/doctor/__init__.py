"""The doctor: whether a town can be survived, and whether its reward and observation are sound."""
