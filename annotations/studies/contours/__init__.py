"""People's corrections of contours."""
