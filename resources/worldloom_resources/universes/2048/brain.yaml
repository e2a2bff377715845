# With alphazero it is told the rules, and learns sooner.
algorithm: stochastic-muzero
search:
  root: gumbel
  simulations: 12
  gamma: 0.98
