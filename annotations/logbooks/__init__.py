"""The paper side of a tape archive: scanned pages, and tapes as a log names them."""
