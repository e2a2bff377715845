description: Five in a row on a small board. Enlarge it, if you have the patience.
width: 8
height: 8
in_a_row: 5
opponent: rules  # random, rules or mcts
