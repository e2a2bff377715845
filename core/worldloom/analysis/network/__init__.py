"""A network as a graph of layers and units, for diagrams and overlays."""
