description: Slide and merge the tiles. The agent learns the rules, dice included.
size: 4
chance_of_four: 0.1
goal: 2048
