"""Words, windows, markers and queries. Copied into every checkpoint, so it needs only torch and transformers."""
