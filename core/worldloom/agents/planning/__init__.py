"""Learners that search a tree before each action: AlphaZero and the MuZero family."""
