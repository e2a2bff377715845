"""AlphaZero's search of a board game in self-play, with its trees and the game's rules on an NVIDIA GPU."""
