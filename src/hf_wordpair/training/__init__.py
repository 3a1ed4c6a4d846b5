"""From labelled records to a finished checkpoint."""
