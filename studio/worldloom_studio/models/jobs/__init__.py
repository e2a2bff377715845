"""Background work: jobs on threads and in child processes."""
