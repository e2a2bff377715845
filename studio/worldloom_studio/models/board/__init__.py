"""Playing a board game against an agent or a bot."""
