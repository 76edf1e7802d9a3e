"""The learned network that describes each 23 ms of a call, for types, contours and species."""
