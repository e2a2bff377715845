"""The Rules tab of board games and 2048."""
