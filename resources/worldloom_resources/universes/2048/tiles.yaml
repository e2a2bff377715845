description: Slide and merge. The agent learns the rules, and the dice.
size: 4
chance_of_four: 0.1
goal: 2048
