"""The ways in which boxes and calls change. `box_changes` is the way in for one."""
