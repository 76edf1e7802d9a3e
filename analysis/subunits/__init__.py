"""Shapiro, Tyack and Seneff's study of calls as sequences of subunits. It needs only numpy."""
