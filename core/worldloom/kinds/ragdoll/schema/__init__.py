"""What each file of a ragdoll's pack may hold."""
