"""The effort and the calls in each of a station's hours."""
