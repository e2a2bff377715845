# Take any number of stones from one heap. Whoever takes the last stone wins.
heaps: [3, 4, 5]
opponent: perfect
