"""The figures of each kind of findings, each with the table of its numbers."""
