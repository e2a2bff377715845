algorithm: alphazero
