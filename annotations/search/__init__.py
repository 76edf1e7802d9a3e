"""Search by sound: the calls in the archive that are most like one call."""
