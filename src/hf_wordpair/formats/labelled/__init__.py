"""A module for each labelling tool's format, and the checks and repairs that they share."""
