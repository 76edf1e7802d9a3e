"""Where audio and the files that are made from it lie."""
