"""Running somebody's own ONNX detector, in a process of its own that can be watched and ended."""
