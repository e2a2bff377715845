"""AlphaZero and the MuZero family: learners that run Monte Carlo tree search (MCTS) before each action."""
