description: Three in a row. A planning agent stops losing within a minute.
width: 3
height: 3
in_a_row: 3
opponent: rules  # random, rules, mcts or perfect
