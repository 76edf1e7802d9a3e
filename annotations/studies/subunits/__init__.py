"""Studies of the subunits that calls are built from."""
