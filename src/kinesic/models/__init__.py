"""Model cards, ONNX Runtime sessions and the shipped weights."""
