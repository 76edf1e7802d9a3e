"""The job table, which is the truth about background work whatever the broker loses."""
