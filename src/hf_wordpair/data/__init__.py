"""What labelled data shows: its schema, its faults, and the best that a model could make of it."""
