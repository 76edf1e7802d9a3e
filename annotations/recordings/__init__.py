"""Collections, ingest, and the delivery of spectrograms and sound."""
