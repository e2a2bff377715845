"""The Qt widgets. A view shows a model and forwards what the user does to it."""
