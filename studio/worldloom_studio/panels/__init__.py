"""The cards that perspectives arrange. A panel shows the studio's state and forwards what the user does."""
