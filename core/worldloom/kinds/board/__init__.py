"""Two-player games of stones on a board, such as tic-tac-toe, Connect Four and Gomoku."""
