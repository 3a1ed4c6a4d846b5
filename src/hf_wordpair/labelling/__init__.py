"""The labelling loop: first labels, what to label next, and which labels are probably wrong."""
