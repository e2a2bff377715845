# Also try alphazero, which is told the rules.
algorithm: stochastic-muzero
search:
  root: gumbel
  simulations: 12
  gamma: 0.98
