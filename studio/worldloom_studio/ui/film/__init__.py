"""The Export panel, which previews and writes a video."""
