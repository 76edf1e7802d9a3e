"""The unbroken stretches of time in a file: their starts, and the one way to change them."""
