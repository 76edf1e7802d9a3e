"""The front page: when whales were last heard, one encounter to hear, and who the pods are."""
