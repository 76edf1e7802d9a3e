"""What every app shares: errors, the command base, paging, and reading and writing tables."""
