"""The experts' side: the queue, curation and agreement."""
