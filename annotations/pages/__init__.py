"""What draws on several apps: home, browsing, the annotator and statistics."""
