"""Adding audio: from folders, uploads, streams and watched folders, with the start that each file states."""
