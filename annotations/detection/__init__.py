"""The machine's first pass: scans, proposals and the models that make them."""
