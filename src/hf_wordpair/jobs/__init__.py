"""Run a model over a corpus: inputs to rows, rows to chunks, chunks to records, in order and with flat memory."""
