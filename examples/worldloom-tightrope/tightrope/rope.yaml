wind: 0.08
lifespan: 100
