algorithm: stochastic-muzero
