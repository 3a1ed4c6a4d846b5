"""A faster encoder for CPUs, on ONNX Runtime. The head, the windows and the decoder stay as they are."""
