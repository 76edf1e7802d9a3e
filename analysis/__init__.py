"""Sound analysis: arrays in, arrays out, in seconds and hertz. Nothing here imports Django."""
