"""The ways in which boxes and calls change. `boxes` is the way in for one."""
