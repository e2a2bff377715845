"""Games on a grid of cells: lines of stones for two players, and sliding tiles for one."""
