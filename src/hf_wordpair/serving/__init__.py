"""The HTTP server."""

MOST_CHARACTERS = 1_000_000
