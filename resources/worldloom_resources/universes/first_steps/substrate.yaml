type: grid
grid: {width: 4, height: 4}
