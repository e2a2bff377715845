description: Four in a row, with stones that fall. Train it, then play against it.
width: 7
height: 6
in_a_row: 4
gravity: true
opponent: mcts  # random, rules or mcts
opponent_simulations: 200
