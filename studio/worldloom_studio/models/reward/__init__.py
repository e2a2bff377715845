"""What the Reward tab shows and does."""
