"""The main window, which arranges the features into perspectives, bars and menus."""
