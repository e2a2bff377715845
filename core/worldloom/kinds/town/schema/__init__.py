"""What each file of a town's pack may hold."""
