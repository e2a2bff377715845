type: grid
grid: {width: 2, height: 2}
