"""The views of the Inspect perspective. Each is imported when it is first shown, as most need torch."""
