"""The rules of board games and 2048, as their editors show them."""
