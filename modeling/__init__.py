"""Networks, decoding and the pipeline. Copied into every checkpoint, so it needs only torch and transformers."""
