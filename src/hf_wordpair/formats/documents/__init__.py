"""Texts to extract from: plain text, JSON, tables and labelled data, as one stream of rows."""
