"""A lab's own ONNX detectors, which workers run over every recording. Each one's boxes are a run."""
