"""What the Sweep tool and `worldloom sweep` show of a sweep, and the tool's state."""
