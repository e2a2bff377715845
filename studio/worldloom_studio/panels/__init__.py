"""The dock panels that perspectives arrange. A panel shows the studio's state and forwards the user's actions."""
